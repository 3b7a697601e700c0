# A Policy for the hub cluster of Red Hat Advanced Cluster Management. It does not change any cluster. It reports each
# OpenShift cluster whose next minor update is blocked, or on which upgrade-guard is not working.
# Every cluster needs an UpgradePolicy, which can be empty.
# Apply this file in a namespace that your cluster sets are bound to.
apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata:
  name: upgrade-guard
spec:
  disabled: false
  remediationAction: inform
  policy-templates:
    - objectDefinition:
        apiVersion: policy.open-cluster-management.io/v1
        kind: ConfigurationPolicy
        metadata:
          name: upgrade-guard-next-minor-allowed
        spec:
          remediationAction: inform
          severity: low
          object-templates:
            - complianceType: musthave
              objectDefinition:
                apiVersion: upgradeguard.io/v1alpha1
                kind: UpgradePolicy
                metadata: {name: cluster}
                status:
                  conditions:
                    - {type: NextMinorAllowed, status: "True"}
    - objectDefinition:
        apiVersion: policy.open-cluster-management.io/v1
        kind: ConfigurationPolicy
        metadata:
          name: upgrade-guard-guarding
        spec:
          remediationAction: inform
          severity: high
          object-templates:
            - complianceType: musthave
              objectDefinition:
                apiVersion: upgradeguard.io/v1alpha1
                kind: UpgradePolicy
                metadata: {name: cluster}
                status:
                  conditions:
                    - {type: Guarding, status: "True"}
            # Check the Deployment too, because the conditions keep their last values when the guard is down or uninstalled.
            - complianceType: musthave
              objectDefinition:
                apiVersion: apps/v1
                kind: Deployment
                metadata: {name: upgrade-guard, namespace: upgrade-guard}
                status:
                  conditions:
                    - {type: Available, status: "True"}
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
  name: upgrade-guard
spec:
  predicates:
    - requiredClusterSelector:
        labelSelector:
          matchLabels: {vendor: OpenShift}
---
apiVersion: policy.open-cluster-management.io/v1
kind: PlacementBinding
metadata:
  name: upgrade-guard
placementRef: {apiGroup: cluster.open-cluster-management.io, kind: Placement, name: upgrade-guard}
subjects:
  - {apiGroup: policy.open-cluster-management.io, kind: Policy, name: upgrade-guard}
