# The audit profile warns about problems and records them. It admits every update, even while the guard is unavailable.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
patches:
  - target: {kind: Deployment, name: upgrade-guard}
    patch: |-
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --mode=Audit}
