apiVersion: upgradeguard.io/v1alpha1
kind: UpgradePolicy
metadata:
  creationTimestamp: "2026-12-29T22:46:35Z"
  generation: 1
  name: cluster
  resourceVersion: "290"
  uid: 6cadfbe0-ed79-4507-bf4b-efe388a02fba
spec:
  allowedVersions: <4.21, !=4.20.3
  exemptions:
  - expires: "2127-03-01T00:00:00Z"
    objects:
    - ci/*
    reason: these budgets end with their jobs
    rules:
    - blocked-drain
  - nodeSelector:
      matchLabels:
        type: virtual-kubelet
    reason: not real hosts
    rules:
    - kubelet-skew
    - unpooled-nodes
  forbidForce: true
  freezes:
  - from: "2026-12-20T00:00:00Z"
    reason: the year's end
    until: "2027-01-04T00:00:00+01:00"
  mode: Enforce
  rules:
  - name: downgrade
    overridable: false
  - mode: Audit
    name: paused-pool
    strict: true
  windows:
  - duration: 4h
    schedule: 0 22 * * SAT
    timeZone: Europe/Berlin
status:
  conditions:
  - lastTransitionTime: "2026-12-29T22:46:35Z"
    message: every field is usable
    observedGeneration: 1
    reason: AsExpected
    status: "True"
    type: Valid
  - lastTransitionTime: "2026-12-29T22:46:35Z"
    message: 'enforcing blocks 4.19.7: unpooled-nodes'
    observedGeneration: 1
    reason: Blocked
    status: "False"
    type: NextMinorAllowed
  - lastTransitionTime: "2026-12-29T22:46:35Z"
    message: the webhook's failure policy suits mode Enforce
    observedGeneration: 1
    reason: AsExpected
    status: "True"
    type: FailurePolicyMatches
  - lastTransitionTime: "2026-12-29T22:46:35Z"
    message: ValidatingWebhookConfiguration upgrade-guard sends updates to the guard
    observedGeneration: 1
    reason: AsExpected
    status: "True"
    type: Guarding
  mode: Enforce
  recent:
  - overrideReason: the infra nodes are to be scrapped
    rules:
    - unpooled-nodes
    - maintenance-window
    target: 4.19.7
    time: "2026-12-29T22:46:39Z"
    user: admin
    verdict: warn
  - forced: true
    rules:
    - unpooled-nodes
    - forced-update
    - maintenance-window
    target: 4.19.7
    time: "2026-12-29T22:46:37Z"
    user: admin
    verdict: deny
  - rules:
    - unpooled-nodes
    - maintenance-window
    target: 4.19.7
    time: "2026-12-29T22:46:36Z"
    user: admin
    verdict: deny
  updates:
  - findings:
    - blocks: true
      fix: |-
        create a pool that selects them, or add them to pool worker, which will update and reboot them:
          oc label node infra-0 infra-1 --overwrite node-role.kubernetes.io/worker=
      message: 2 nodes (infra-0 and infra-1) are in no MachineConfigPool; the update
        to 4.19.7 would leave them behind.
      rule: unpooled-nodes
    occasion: StoredRequest
    target: 4.19.7
    verdict: deny
  - findings:
    - blocks: false
      fix: |-
        create a pool that selects them, or add them to pool worker, which will update and reboot them:
          oc label node infra-0 infra-1 --overwrite node-role.kubernetes.io/worker=
      message: 2 nodes (infra-0 and infra-1) are in no MachineConfigPool; the update
        to 4.18.22 would leave them behind.
      rule: unpooled-nodes
    occasion: NewestPatch
    target: 4.18.22
    verdict: warn
  - findings:
    - blocks: true
      fix: |-
        create a pool that selects them, or add them to pool worker, which will update and reboot them:
          oc label node infra-0 infra-1 --overwrite node-role.kubernetes.io/worker=
      message: 2 nodes (infra-0 and infra-1) are in no MachineConfigPool; the update
        to 4.19.7 would leave them behind.
      rule: unpooled-nodes
    occasion: NextMinor
    target: 4.19.7
    verdict: deny
