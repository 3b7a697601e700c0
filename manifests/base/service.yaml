apiVersion: v1
kind: Service
metadata:
  name: upgrade-guard
  namespace: upgrade-guard
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: upgrade-guard-tls
spec:
  selector:
    app.kubernetes.io/name: upgrade-guard
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
    - {name: metrics, port: 8443, targetPort: metrics}
