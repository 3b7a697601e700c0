# A policy to start from. The guard works without one, and every field is optional.
# Try it before applying it:  upgrade-guard check -f upgradepolicy.yaml
apiVersion: upgradeguard.io/v1alpha1
kind: UpgradePolicy
metadata:
  name: cluster # The only name allowed.
spec:
  # Enforce refuses a blocked update. Audit admits it, warns, and records that it would have been blocked.
  # When unset, the installed profile decides. Audit here stops an enforcing cluster from refusing.
  # mode: Enforce

  # The versions that may be asked for. A comma means "and", and || means "or". Keep the quotes.
  allowedVersions: "<4.21, !=4.20.3"

  # Refuse --force, which skips the release's signature and OpenShift's own checks.
  forbidForce: true

  # Updates may be requested only on Saturday nights, and not over the turn of the year.
  windows:
    - schedule: "0 22 * * SAT"
      duration: 6h
      timeZone: Europe/Berlin
  freezes:
    - from: "2027-11-20T00:00:00Z"
      until: "2028-01-07T00:00:00Z"
      reason: year-end sales

  rules:
    # Enforce this rule whatever the mode above. Audit and Disabled are the other choices.
    - name: minor-skip
      mode: Enforce
      overridable: false # No override waives it.
    # Count this rule's warnings as blocks, on patch updates too.
    - name: not-recommended
      strict: true

  exemptions:
    # These rules ignore these nodes.
    - nodeSelector:
        matchLabels:
          type: virtual-kubelet
      rules: [kubelet-skew, unpooled-nodes]
      reason: not real hosts
      expires: "2027-03-01T00:00:00Z"
    # This rule ignores the budgets of one namespace.
    - objects: ["ci/*"]
      rules: [blocked-drain]
      reason: these budgets end with their jobs
