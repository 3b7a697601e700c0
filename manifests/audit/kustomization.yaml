# Warns and records, and admits everything, also while the guard is down.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
patches:
  - target: {kind: Deployment, name: upgrade-guard}
    patch: |-
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --mode=Audit}
