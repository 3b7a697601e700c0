apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: upgrade-guard
  namespace: upgrade-guard
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: upgrade-guard
  policyTypes: [Ingress, Egress]
  ingress:
    # The API server is on the host network, where no selector matches it.
    - ports:
        - {protocol: TCP, port: 9443}
    - from:
        - namespaceSelector:
            matchLabels:
              network.openshift.io/policy-group: monitoring
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: openshift-user-workload-monitoring
      ports:
        - {protocol: TCP, port: 8443}
  # The API server, by its Service's port and by its own. The guard needs no DNS.
  egress:
    - ports:
        - {protocol: TCP, port: 443}
        - {protocol: TCP, port: 6443}
