# Prometheus scrapes the metrics as this service account. User workload monitoring can only read a token from a Secret.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: upgrade-guard-metrics
  namespace: upgrade-guard
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: upgrade-guard-metrics
  namespace: upgrade-guard
  annotations:
    kubernetes.io/service-account.name: upgrade-guard-metrics
    # The cluster deletes a token Secret that is created before its service account.
    argocd.argoproj.io/sync-wave: "1"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upgrade-guard-metrics
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: upgrade-guard-metrics
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: upgrade-guard-metrics}
subjects:
  - {kind: ServiceAccount, name: upgrade-guard-metrics, namespace: upgrade-guard}
