# These optional roles let the commands find the cluster's monitoring and verify its certificate. To send queries, a
# user also needs OpenShift's ClusterRole cluster-monitoring-view. See docs/risks.md.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: upgrade-guard-monitoring
  namespace: openshift-monitoring
rules:
- apiGroups: [route.openshift.io]
  resources: [routes]
  resourceNames: [thanos-querier]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: upgrade-guard-monitoring
  namespace: openshift-config-managed
rules:
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [default-ingress-cert]
  verbs: [get]
