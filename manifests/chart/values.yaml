# The full image reference, including a tag or a digest. This value is required, because the project does not publish an
# image.
image: ""

# With audit, the guard warns about problems and records them. With enforce, it refuses blocked updates, and minor
# updates are also refused while the guard is unavailable.
# When the value is empty, an upgrade keeps the installed profile and a new installation uses audit.
profile: ""

# Pull secrets in the namespace upgrade-guard, such as [{name: mirror}].
imagePullSecrets: []

# Node labels to require in addition to kubernetes.io/os: linux.
nodeSelector: {}
# Tolerations to add to the default ones for control-plane and infra nodes. Each toleration must have a key, and the key
# must not be node.kubernetes.io/unschedulable.
tolerations: []
# Merged into the default affinity, which prefers to run the two replicas on different nodes.
affinity: {}

# Merged into the default requests and limits. Under heavy load, the guard can use 200 MiB of memory.
resources: {}

# Environment variables to add to the container, such as [{name: GODEBUG, value: fips140=on}].
env: []

monitoring:
  # Whether to create a ServiceMonitor and alerts for user workload monitoring.
  enabled: false

rbac:
  # Whether the guard has permission to list all pods. Without this permission, the rule blocked-drain finds fewer
  # problems. Note that the permission also exposes environment variables that are written directly in pod specs.
  listPods: true

policy:
  # Whether this release manages the UpgradePolicy. Set it to true in an upgrade, after the first installation has created
  # the CRD. Helm never deletes the policy.
  create: false
  spec: {}
