apiVersion: v1
kind: ServiceAccount
metadata:
  name: upgrade-guard
  namespace: upgrade-guard
---
# The view of the cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upgrade-guard-read
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [machineconfigpools]
    verbs: [list, watch]
  - apiGroups: [config.openshift.io]
    resources: [clusterversions, clusteroperators, infrastructures]
    verbs: [list, watch]
  - apiGroups: [config.openshift.io]
    resources: [apiservers]
    resourceNames: [cluster]
    verbs: [list, watch]
  - apiGroups: [upgradeguard.io]
    resources: [upgradepolicies]
    verbs: [get, list, watch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [upgrade-guard]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: upgrade-guard-read
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: upgrade-guard-read}
subjects:
  - {kind: ServiceAccount, name: upgrade-guard, namespace: upgrade-guard}
---
# The policy's status, and asking who may override or read the metrics.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upgrade-guard-write
rules:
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
# Release signatures, to name a bare digest.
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
# Events about a cluster-scoped object live in the namespace default.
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
# Leader election. RBAC cannot limit create to one name.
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
