apiVersion: config.openshift.io/v1
kind: ClusterVersion
metadata:
  annotations:
    upgradeguard.io/override: 4.19.7
    upgradeguard.io/override-from: 4.18.20
    upgradeguard.io/override-reason: the infra nodes are to be scrapped
    upgradeguard.io/override-rules: unpooled-nodes,maintenance-window
  creationTimestamp: "2026-12-29T22:46:33Z"
  generation: 1
  name: version
  resourceVersion: "285"
  uid: 743a634f-8101-43e1-883f-136e507d8b08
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
    startedTime: "2026-12-28T22:46:29Z"
    state: Completed
    verified: false
    version: 4.18.20
  observedGeneration: 0
  versionHash: hash
