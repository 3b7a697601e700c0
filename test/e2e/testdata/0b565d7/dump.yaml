apiVersion: v1
items:
- apiVersion: config.openshift.io/v1
  kind: ClusterVersion
  metadata:
    annotations:
      upgradeguard.io/override: 4.19.7
      upgradeguard.io/override-reason: the infra nodes are to be scrapped
      upgradeguard.io/override-rules: unpooled-nodes
    creationTimestamp: "2026-12-25T21:58:09Z"
    generation: 1
    name: version
    resourceVersion: "263"
    uid: 8d9c8449-911a-4054-a3c5-bd739ecd5da8
  spec:
    channel: stable
    clusterID: 8d1f5c1e-6f0a-4b7e-9c55-2a3b4c5d6e7f
  status:
    availableUpdates:
    - image: registry.example.com/release@sha256:1461c957efd047d1af90fed81925366c9b2c01e8796df6bd32dc0502537348b4
      version: 4.18.22
    - image: registry.example.com/release@sha256:9cc389b1d8574ac58ec983d3fd71cac40dda842503c1a61cd67a2f985bf063e2
      version: 4.19.7
    capabilities: {}
    desired:
      image: registry.example.com/release@sha256:2ed33a9e02de6ca3c98d79475e7e9b61d000d3ab55d529a5c8fb2e6abb5d2606
      version: 4.18.20
    history:
    - completionTime: null
      image: registry.example.com/release@sha256:2ed33a9e02de6ca3c98d79475e7e9b61d000d3ab55d529a5c8fb2e6abb5d2606
      startedTime: "2026-12-24T21:58:08Z"
      state: Completed
      verified: false
      version: 4.18.20
    observedGeneration: 0
    versionHash: hash
- apiVersion: config.openshift.io/v1
  kind: ClusterOperator
  metadata:
    creationTimestamp: "2026-12-25T21:58:09Z"
    generation: 1
    name: kube-apiserver
    resourceVersion: "247"
    uid: af173e4e-ef43-48b1-bfa2-9dc5e4821189
  spec: {}
  status:
    extension: null
    versions:
    - name: operator
      version: 4.18.20
- apiVersion: config.openshift.io/v1
  kind: ClusterOperator
  metadata:
    creationTimestamp: "2026-12-25T21:58:09Z"
    generation: 1
    name: machine-config
    resourceVersion: "249"
    uid: 393d64a4-f73e-4d21-8542-a5bcba26bdcf
  spec: {}
  status:
    extension: null
    versions:
    - name: operator
      version: 4.18.20
- apiVersion: config.openshift.io/v1
  kind: Infrastructure
  metadata:
    creationTimestamp: "2026-12-25T21:58:11Z"
    generation: 1
    name: cluster
    resourceVersion: "255"
    uid: bfd43893-9975-44f9-a43f-468381ed73e6
  spec:
    cloudConfig:
      name: ""
    platformSpec:
      type: ""
  status:
    apiServerInternalURI: ""
    apiServerURL: ""
    controlPlaneTopology: HighlyAvailable
    cpuPartitioning: None
    etcdDiscoveryDomain: ""
    infrastructureName: ""
    infrastructureTopology: HighlyAvailable
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfigPool
  metadata:
    creationTimestamp: "2026-12-25T21:58:11Z"
    generation: 1
    name: master
    resourceVersion: "256"
    uid: 13bb9ca6-c954-4e33-a041-106711fd44c2
  spec:
    configuration: {}
    nodeSelector:
      matchLabels:
        node-role.kubernetes.io/master: ""
    paused: false
  status:
    configuration: {}
    degradedMachineCount: 0
    machineCount: 0
    readyMachineCount: 0
    unavailableMachineCount: 0
    updatedMachineCount: 0
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfigPool
  metadata:
    creationTimestamp: "2026-12-25T21:58:11Z"
    generation: 1
    name: worker
    resourceVersion: "254"
    uid: 1b873e97-c7ae-4232-b2cb-c64aa9066bf9
  spec:
    configuration: {}
    nodeSelector:
      matchLabels:
        node-role.kubernetes.io/worker: ""
    paused: false
  status:
    configuration: {}
    degradedMachineCount: 0
    machineCount: 0
    readyMachineCount: 0
    unavailableMachineCount: 0
    updatedMachineCount: 0
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      machineconfiguration.openshift.io/currentConfig: rendered-a
      machineconfiguration.openshift.io/desiredConfig: rendered-a
      machineconfiguration.openshift.io/state: Done
    creationTimestamp: "2026-12-25T21:58:09Z"
    labels:
      kubernetes.io/hostname: infra-0
      kubernetes.io/os: linux
      node-role.kubernetes.io/infra: ""
    name: infra-0
    resourceVersion: "241"
    uid: 73349d6a-ff72-48d3-9f3c-61ad20cd126a
  spec:
    taints:
    - effect: NoSchedule
      key: node.kubernetes.io/not-ready
  status:
    conditions:
    - lastHeartbeatTime: "2026-12-25T21:58:08Z"
      lastTransitionTime: "2026-12-24T21:58:08Z"
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: v1.31.6
      machineID: ""
      operatingSystem: ""
      osImage: Red Hat Enterprise Linux CoreOS 9.6 (Plow)
      systemUUID: ""
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      machineconfiguration.openshift.io/currentConfig: rendered-a
      machineconfiguration.openshift.io/desiredConfig: rendered-a
      machineconfiguration.openshift.io/state: Done
    creationTimestamp: "2026-12-25T21:58:09Z"
    labels:
      kubernetes.io/hostname: infra-1
      kubernetes.io/os: linux
      node-role.kubernetes.io/infra: ""
    name: infra-1
    resourceVersion: "240"
    uid: 462341ba-f70e-4e89-b72a-26b340158201
  spec:
    taints:
    - effect: NoSchedule
      key: node.kubernetes.io/not-ready
  status:
    conditions:
    - lastHeartbeatTime: "2026-12-25T21:58:08Z"
      lastTransitionTime: "2026-12-24T21:58:08Z"
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: v1.31.6
      machineID: ""
      operatingSystem: ""
      osImage: Red Hat Enterprise Linux CoreOS 9.6 (Plow)
      systemUUID: ""
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      machineconfiguration.openshift.io/currentConfig: rendered-a
      machineconfiguration.openshift.io/desiredConfig: rendered-a
      machineconfiguration.openshift.io/state: Done
    creationTimestamp: "2026-12-25T21:58:09Z"
    labels:
      kubernetes.io/hostname: master-0
      kubernetes.io/os: linux
      node-role.kubernetes.io/master: ""
    name: master-0
    resourceVersion: "248"
    uid: 5256c27f-8adf-4f61-8aee-29ae39ca4981
  spec:
    taints:
    - effect: NoSchedule
      key: node.kubernetes.io/not-ready
  status:
    conditions:
    - lastHeartbeatTime: "2026-12-25T21:58:08Z"
      lastTransitionTime: "2026-12-24T21:58:08Z"
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: v1.31.6
      machineID: ""
      operatingSystem: ""
      osImage: Red Hat Enterprise Linux CoreOS 9.6 (Plow)
      systemUUID: ""
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      machineconfiguration.openshift.io/currentConfig: rendered-a
      machineconfiguration.openshift.io/desiredConfig: rendered-a
      machineconfiguration.openshift.io/state: Done
    creationTimestamp: "2026-12-25T21:58:09Z"
    labels:
      kubernetes.io/hostname: virtual-0
      kubernetes.io/os: linux
      type: virtual-kubelet
    name: virtual-0
    resourceVersion: "246"
    uid: df514a13-caec-4c0b-ab98-ddf837c67210
  spec:
    taints:
    - effect: NoSchedule
      key: node.kubernetes.io/not-ready
  status:
    conditions:
    - lastHeartbeatTime: "2026-12-25T21:58:08Z"
      lastTransitionTime: "2026-12-24T21:58:08Z"
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: v1.19.10
      machineID: ""
      operatingSystem: ""
      osImage: Red Hat Enterprise Linux CoreOS 9.6 (Plow)
      systemUUID: ""
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      machineconfiguration.openshift.io/currentConfig: rendered-a
      machineconfiguration.openshift.io/desiredConfig: rendered-a
      machineconfiguration.openshift.io/state: Done
    creationTimestamp: "2026-12-25T21:58:09Z"
    labels:
      kubernetes.io/hostname: worker-0
      kubernetes.io/os: linux
      node-role.kubernetes.io/worker: ""
    name: worker-0
    resourceVersion: "250"
    uid: 4c2677ba-5159-47fc-a03b-7c388b91b120
  spec:
    taints:
    - effect: NoSchedule
      key: node.kubernetes.io/not-ready
  status:
    conditions:
    - lastHeartbeatTime: "2026-12-25T21:58:08Z"
      lastTransitionTime: "2026-12-24T21:58:08Z"
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: v1.31.6
      machineID: ""
      operatingSystem: ""
      osImage: Red Hat Enterprise Linux CoreOS 9.6 (Plow)
      systemUUID: ""
- apiVersion: upgradeguard.io/v1alpha1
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
kind: List
metadata:
  resourceVersion: ""
