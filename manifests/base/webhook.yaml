apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: upgrade-guard
  annotations:
    service.beta.openshift.io/inject-cabundle: "true"
    # The last wave: it arrives once the guard is ready, and leaves before the guard does.
    argocd.argoproj.io/sync-wave: "2"
webhooks:
  - name: clusterversion.upgradeguard.io
    failurePolicy: Ignore
    timeoutSeconds: 5
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]
    # No caBundle: the service CA injects it, and every apply would overwrite it.
    clientConfig:
      service: {namespace: upgrade-guard, name: upgrade-guard, path: /validate-clusterversion, port: 443}
    rules:
      - apiGroups: [config.openshift.io]
        apiVersions: [v1]
        resources: [clusterversions]
        operations: [UPDATE]
        scope: Cluster
    # These expressions keep to the CEL of OpenShift 4.15, which has no optional fields and no
    # variables here: [value].all(name, ...) names a value. An error would follow the failure policy.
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
            // Removing only override-from would revive a lapsed override.
            ['upgradeguard.io/override-from'].exists(k, k in before && before[k] != '' && !(k in now && now[k] != '')) &&
              'upgradeguard.io/override' in now && now['upgradeguard.io/override'] != ''))
