# Metrics and alerts for OpenShift's user-workload monitoring. Add it to either profile.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
labels:
  - pairs:
      app.kubernetes.io/name: upgrade-guard
resources:
  - reader.yaml
  - service-monitor.yaml
  - alerts.yaml
