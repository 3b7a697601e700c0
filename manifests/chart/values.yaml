# One whole reference, with a tag or a digest. Required: no image is published.
image: ""

# audit warns and records. enforce refuses, and makes minor updates wait while the guard is down.
profile: audit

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
  # Whether the release manages the UpgradePolicy. Uninstalling keeps it either way.
  create: false
  spec: {}
