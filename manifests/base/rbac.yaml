# The permissions to read the cluster are in read-roles.yaml.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: upgrade-guard
  namespace: upgrade-guard
---
# Permissions to update the policy's status, and to check whether a user may override the guard or read the metrics.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upgrade-guard-write
rules:
  - apiGroups: [upgradeguard.io]
    resources: [upgradepolicies]
    resourceNames: [cluster]
    verbs: [get]
  - apiGroups: [upgradeguard.io]
    resources: [upgradepolicies/status]
    resourceNames: [cluster]
    verbs: [update]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: upgrade-guard-write
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: upgrade-guard-write}
subjects:
  - {kind: ServiceAccount, name: upgrade-guard, namespace: upgrade-guard}
---
# Permission to read release signatures, which give the version of an image that is requested only by digest.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: upgrade-guard-signatures
  namespace: openshift-config-managed
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: upgrade-guard-signatures
  namespace: openshift-config-managed
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: upgrade-guard-signatures}
subjects:
  - {kind: ServiceAccount, name: upgrade-guard, namespace: upgrade-guard}
---
# Events about a cluster-scoped object must be in the default namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: upgrade-guard-events
  namespace: default
rules:
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: upgrade-guard-events
  namespace: default
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: upgrade-guard-events}
subjects:
  - {kind: ServiceAccount, name: upgrade-guard, namespace: upgrade-guard}
---
# Permissions for leader election and for the probe. RBAC cannot restrict the verb create to one name.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: upgrade-guard-lease
  namespace: upgrade-guard
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [upgrade-guard]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: upgrade-guard-lease
  namespace: upgrade-guard
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: upgrade-guard-lease}
subjects:
  - {kind: ServiceAccount, name: upgrade-guard, namespace: upgrade-guard}
