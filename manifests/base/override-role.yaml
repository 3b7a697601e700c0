# Bind this role to the users who are allowed to override the guard. Cluster admins already have this permission.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upgrade-guard-override
rules:
  - apiGroups: [upgradeguard.io]
    resources: [upgradepolicies]
    resourceNames: [cluster]
    verbs: [override]
