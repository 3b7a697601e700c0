# The objects that both profiles share. Do not install this directory. Install the audit or enforce profile instead.
# There is no PodDisruptionBudget, because it would block a node drain whenever a replacement pod cannot start.
# The namespace field is not set, because it would also move the Roles that must be in other namespaces.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      app.kubernetes.io/name: upgrade-guard
resources:
  - namespace.yaml
  - upgradeguard.io_upgradepolicies.yaml
  - rbac.yaml
  - read-roles.yaml
  - override-role.yaml
  - deployment.yaml
  - service.yaml
  - network-policy.yaml
  - webhook.yaml
patches:
  # Tell Argo CD never to delete the CRD, because that would also delete the admin's UpgradePolicy.
  - patch: |-
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata:
        name: upgradepolicies.upgradeguard.io
        annotations:
          argocd.argoproj.io/sync-options: Delete=false,Prune=false
