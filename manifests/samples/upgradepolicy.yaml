# An example policy. The guard also works without a policy, and every field is optional.
# To test the policy before you apply it, run: upgrade-guard check -f upgradepolicy.yaml
apiVersion: upgradeguard.io/v1alpha1
kind: UpgradePolicy
metadata:
  name: cluster # The name must be "cluster".
spec:
  # Enforce refuses a blocked update. Audit admits it with a warning, and records that it would have been blocked.
  # When mode is not set, the installed profile determines the mode.
  # If you set Audit here, the guard stops refusing updates even with the enforce profile.
  # mode: Enforce

  # The versions that users can request. A comma means "and", and || means "or". Always quote the value.
  allowedVersions: "<4.21, !=4.20.3"

  # Refuse --force, which skips the verification of the release signature and OpenShift's own checks.
  forbidForce: true

  # Require that one user sets an override and that another user requests the update.
  # While the guard is down, one user who has permission to override can still override all rules.
  # twoPersonOverrides: true

  # Updates can be requested only on Saturday nights, and not during the year-end freeze.
  windows:
    - schedule: "0 22 * * SAT"
      duration: 6h
      timeZone: Europe/Berlin
  freezes:
    - from: "2027-11-20T00:00:00Z"
      until: "2028-01-07T00:00:00Z"
      reason: year-end sales

  rules:
    # Enforce this rule regardless of spec.mode. The other possible values are Audit and Disabled.
    - name: minor-skip
      mode: Enforce
      overridable: false # An override cannot bypass this rule.
    # Make the warnings of this rule block the update. This also applies to patch updates.
    - name: not-recommended
      strict: true

  exemptions:
    # The listed rules ignore the nodes that have this label.
    - nodeSelector:
        matchLabels:
          type: virtual-kubelet
      rules: [kubelet-skew, unpooled-nodes]
      reason: not real hosts
      expires: "2027-03-01T00:00:00Z"
    # The rule blocked-drain ignores the PodDisruptionBudgets in the namespace ci.
    - objects: ["ci/*"]
      rules: [blocked-drain]
      reason: these PDBs are deleted when their jobs finish
