apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: upgrade-guard
  annotations:
    service.beta.openshift.io/inject-cabundle: "true"
    # Argo CD creates the last sync wave after the guard is ready, and deletes it before the guard.
    argocd.argoproj.io/sync-wave: "2"
webhooks:
  - name: clusterversion.upgradeguard.io
    failurePolicy: Ignore
    timeoutSeconds: 5
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]
    # caBundle is not set, because the service CA injects it and every apply would overwrite the injected value.
    clientConfig:
      service: {namespace: upgrade-guard, name: upgrade-guard, path: /validate-clusterversion, port: 443}
    rules:
      - apiGroups: [config.openshift.io]
        apiVersions: [v1]
        resources: [clusterversions]
        operations: [UPDATE]
        scope: Cluster
    # These expressions use only the CEL features of OpenShift 4.15, which has no optional fields and no variables in match
    # conditions. The pattern [value].all(name, ...) binds a value to a name.
    # If an expression fails with an error, the API server applies the failure policy.
    matchConditions:
      - name: requests-an-update-or-writes-an-override
        expression: |-
          has(object.spec.desiredUpdate) &&
          [object.spec.desiredUpdate].all(now,
          [has(oldObject.spec.desiredUpdate) ? oldObject.spec.desiredUpdate : {}].all(before,
            ['version', 'image'].exists(f, f in now && now[f] != '') && (
              ['version', 'image', 'architecture', 'mode'].exists(f, (f in now ? now[f] : '') != (f in before ? before[f] : '')) ||
              ('force' in now && now['force']) != ('force' in before && before['force']))))
          ||
          [has(object.metadata.annotations) ? object.metadata.annotations : {}].all(now,
          [has(oldObject.metadata.annotations) ? oldObject.metadata.annotations : {}].all(before,
            ['upgradeguard.io/override', 'upgradeguard.io/override-rules', 'upgradeguard.io/override-reason', 'upgradeguard.io/override-from'].exists(k,
              k in now && now[k] != '' && !(k in before && before[k] == now[k])) ||
            // Removing only override-from would make an outdated override apply again.
            ['upgradeguard.io/override-from'].exists(k, k in before && before[k] != '' && !(k in now && now[k] != '')) &&
              'upgradeguard.io/override' in now && now['upgradeguard.io/override'] != ''))
  # The guard proves that the API server can reach it by creating a Lease with this label as a dry run.
  # This entry matches nothing else, and fails open. Its clientConfig must be the same as that of the other entries.
  - name: probe.upgradeguard.io
    failurePolicy: Ignore
    timeoutSeconds: 5
    sideEffects: None
    admissionReviewVersions: [v1]
    clientConfig:
      service: {namespace: upgrade-guard, name: upgrade-guard, path: /validate-clusterversion, port: 443}
    rules:
      - apiGroups: [coordination.k8s.io]
        apiVersions: [v1]
        resources: [leases]
        operations: [CREATE]
        scope: Namespaced
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: upgrade-guard}
    objectSelector:
      matchExpressions: [{key: upgradeguard.io/probe, operator: Exists}]
