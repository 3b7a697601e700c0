# What both profiles share. Install one of them, not this.
# There is no disruption budget: one that protects the guard's pods would stall a drain once a replacement cannot start.
# There is no namespace field: it would also move the Roles that must live elsewhere.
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
  # Deleting the CRD would delete the admin's policy, so Argo CD is told to leave it.
  - patch: |-
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata:
        name: upgradepolicies.upgradeguard.io
        annotations:
          argocd.argoproj.io/sync-options: Delete=false,Prune=false
