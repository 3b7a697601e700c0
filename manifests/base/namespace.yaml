apiVersion: v1
kind: Namespace
metadata:
  name: upgrade-guard
  labels:
    pod-security.kubernetes.io/enforce: restricted
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
