# One whole reference, with a tag or a digest. Required: no image is published.
image: ""

# audit warns and records. enforce refuses, and makes minor updates wait while the guard is down.
# When empty, an upgrade keeps the installed profile, and a new install takes audit.
profile: ""

# Secrets in the namespace upgrade-guard, such as [{name: mirror}].
imagePullSecrets: []

# Added to kubernetes.io/os: linux.
nodeSelector: {}
# Added to those for control-plane and infra nodes. Each must name a key, and none may match a cordon.
tolerations: []
# Merged over a soft anti-affinity between the two replicas.
affinity: {}

# Merged over the shipped requests and limits. Under load the guard can take 200 MiB.
resources: {}

monitoring:
  # A ServiceMonitor and alerts, for user-workload monitoring.
  enabled: false

rbac:
  # blocked-drain sees less without this right, but it also shows the literal environment values of all pods.
  listPods: true

policy:
  # Whether the release manages the UpgradePolicy. Set it in an upgrade, once the CRD exists. Helm never deletes the policy.
  create: false
  spec: {}
