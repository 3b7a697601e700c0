# The enforce profile refuses harmful updates. While the guard is unavailable, minor updates are refused and patch
# updates are admitted.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
patches:
  # make generate writes this patch from repair.cel.
  - path: two-entries.yaml
    target: {kind: ValidatingWebhookConfiguration, name: upgrade-guard}
