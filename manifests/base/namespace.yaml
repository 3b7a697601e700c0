apiVersion: v1
kind: Namespace
metadata:
  name: upgrade-guard
  labels:
    pod-security.kubernetes.io/enforce: restricted
  annotations:
    # Lifts the cluster's default node selector, which could confine the guard to workers that are tainted.
    openshift.io/node-selector: ""
    argocd.argoproj.io/sync-wave: "-1"
