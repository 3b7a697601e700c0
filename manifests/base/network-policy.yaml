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
    # The source is not restricted, because the API server uses the host network, which no selector matches.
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
  # Allow the port of the API server's Service and the API server's own port. The guard does not need DNS.
  egress:
    - ports:
        - {protocol: TCP, port: 443}
        - {protocol: TCP, port: 6443}
