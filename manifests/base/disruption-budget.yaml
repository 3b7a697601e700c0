# The guard has no disruption budget: one that protects its pods stalls a drain once a replacement cannot start,
# and one that only counts them raises the platform's budget alerts while they are down.
# This object selects no pod. It overwrites the budget of earlier installs, which oc apply would never delete.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: upgrade-guard
  namespace: upgrade-guard
  annotations:
    kubernetes.io/description: Selects no pod, on purpose, and so holds up no drain. It replaces the budget of earlier installs.
spec:
  # Null, and not left out, so that it also clears a selector that another tool wrote.
  selector: null
  maxUnavailable: 100%
