# Adds metrics and alerts for OpenShift's user workload monitoring. This component works with both profiles.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
labels:
  - pairs:
      app.kubernetes.io/name: upgrade-guard
resources:
  - reader.yaml
  - service-monitor.yaml
  - alerts.yaml
