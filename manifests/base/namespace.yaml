apiVersion: v1
kind: Namespace
metadata:
  name: upgrade-guard
  labels:
    pod-security.kubernetes.io/enforce: restricted
  annotations:
    # Disables the cluster's default node selector, which could restrict the guard to tainted worker nodes.
    openshift.io/node-selector: ""
    argocd.argoproj.io/sync-wave: "-1"
