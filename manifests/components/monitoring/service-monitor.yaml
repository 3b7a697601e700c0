apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: upgrade-guard
  namespace: upgrade-guard
  annotations:
    argocd.argoproj.io/sync-wave: "1"
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: upgrade-guard
  endpoints:
    - port: metrics
      scheme: https
      interval: 30s
      authorization:
        credentials: {name: upgrade-guard-metrics, key: token}
      tlsConfig:
        serverName: upgrade-guard.upgrade-guard.svc
        # OpenShift creates this ConfigMap in every namespace.
        ca:
          configMap: {name: openshift-service-ca.crt, key: service-ca.crt}
