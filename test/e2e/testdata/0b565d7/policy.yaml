apiVersion: upgradeguard.io/v1alpha1
kind: UpgradePolicy
metadata:
  creationTimestamp: "2026-12-25T21:58:13Z"
  generation: 1
  name: cluster
  resourceVersion: "261"
  uid: 805a33df-7134-4638-b216-dc476e69e827
spec:
  allowedVersions: <4.21, !=4.20.3
  exemptions:
  - expires: "2127-03-01T00:00:00Z"
    nodeSelector:
      matchLabels:
        type: virtual-kubelet
    reason: not real hosts
    rules:
    - kubelet-skew
    - unpooled-nodes
  mode: Enforce
  rules:
  - mode: Enforce
    name: minor-skip
  - name: unpooled-nodes
    strict: true
status:
  conditions:
  - lastTransitionTime: "2026-12-25T21:58:13Z"
    message: every field is usable
    observedGeneration: 1
    reason: AsExpected
    status: "True"
    type: Valid
  - lastTransitionTime: "2026-12-25T21:58:13Z"
    message: 'enforcing blocks 4.19.7: unpooled-nodes'
    observedGeneration: 1
    reason: Blocked
    status: "False"
    type: NextMinorAllowed
  - lastTransitionTime: "2026-12-25T21:58:13Z"
    message: the webhook's failure policy suits mode Enforce
    observedGeneration: 1
    reason: AsExpected
    status: "True"
    type: FailurePolicyMatches
  mode: Enforce
  recent:
  - rules:
    - unpooled-nodes
    target: 4.19.7
    time: "2026-12-25T21:58:13Z"
    user: admin
    verdict: deny
  updates:
  - findings:
    - blocks: true
      fix: |-
        create a pool that selects them, or add them to pool worker, which will update and reboot them:
          oc label node infra-0 infra-1 --overwrite node-role.kubernetes.io/worker=
      message: 2 nodes (infra-0 and infra-1) are in no MachineConfigPool; the update
        to 4.18.22 would leave them behind.
      rule: unpooled-nodes
    occasion: NewestPatch
    target: 4.18.22
    verdict: deny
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
