# Bind this to whoever may accept a risk. Cluster admins hold the verb already.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upgrade-guard-override
rules:
  - apiGroups: [upgradeguard.io]
    resources: [upgradepolicies]
    resourceNames: [cluster]
    verbs: [override]
