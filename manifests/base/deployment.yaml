apiVersion: apps/v1
kind: Deployment
metadata:
  name: upgrade-guard
  namespace: upgrade-guard
  annotations:
    argocd.argoproj.io/sync-wave: "1"
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: upgrade-guard
  template:
    metadata:
      labels:
        app.kubernetes.io/name: upgrade-guard
      annotations:
        openshift.io/required-scc: restricted-v2
    spec:
      serviceAccountName: upgrade-guard
      priorityClassName: system-cluster-critical
      nodeSelector:
        kubernetes.io/os: linux
      # Tolerating the control-plane taints lets the guard run no matter which taints the worker nodes have.
      # Each toleration names a key. A toleration without a key would also match a cordoned node, so an evicted pod could
      # return to the node that is being drained.
      tolerations:
        - {key: node-role.kubernetes.io/master, operator: Exists}
        - {key: node-role.kubernetes.io/control-plane, operator: Exists}
        - {key: node-role.kubernetes.io/infra, operator: Exists}
      # The anti-affinity is only preferred, so that both replicas can run on a single-node cluster.
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: upgrade-guard
      # runAsUser and fsGroup are not set, because the restricted-v2 security context constraint assigns them.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: guard
          image: upgrade-guard:dev
          args: [serve, --leader-elect, --shutdown-delay=5s]
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}
            # The guard derives Go's soft memory limit from this value.
            - name: CONTAINER_MEMORY_LIMIT
              valueFrom:
                resourceFieldRef: {resource: limits.memory, divisor: "1"}
          ports:
            - {name: webhook, containerPort: 9443}
            - {name: metrics, containerPort: 8443}
            - {name: health, containerPort: 8081}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 10
            timeoutSeconds: 5
          # These values are enough for 5,000 nodes. See docs/performance.md.
          resources:
            requests: {cpu: 10m, memory: 120Mi}
            limits: {memory: 384Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: tls, mountPath: /etc/upgrade-guard/tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: upgrade-guard-tls}
