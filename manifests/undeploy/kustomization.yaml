# The objects that make undeploy deletes. The CRD is left out, because deleting it would also delete the admin's
# UpgradePolicy.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
patches:
  - patch: |-
      $patch: delete
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata:
        name: upgradepolicies.upgradeguard.io
