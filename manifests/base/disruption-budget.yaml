# The guard must not stall the drains of the update that it admitted, even when it is broken.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: upgrade-guard
  namespace: upgrade-guard
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: upgrade-guard
