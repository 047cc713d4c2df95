# What scaffold.yaml's operator brings when it uses cert-manager and Prometheus.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: own, namespace: scaffold-system}
spec: {selfSigned: {}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: serving, namespace: scaffold-system}
spec:
  dnsNames: [scaffold-webhook.scaffold-system.svc]
  issuerRef: {kind: Issuer, name: own}
  secretName: serving-cert
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: metrics, namespace: scaffold-system}
spec:
  dnsNames: [own-metrics.scaffold-system.svc]
  issuerRef: {kind: Issuer, name: own}
  secretName: metrics-cert
---
apiVersion: v1
kind: Service
metadata: {name: own-metrics, namespace: scaffold-system, labels: {app: scaffold}}
spec:
  selector: {app: scaffold}
  ports: [{name: https, port: 8443}]
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: own, namespace: scaffold-system}
spec:
  selector: {matchLabels: {app: scaffold}}
  endpoints: [{port: https}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: own, namespace: scaffold-system}
spec:
  podSelector: {matchLabels: {app: scaffold}}
  ingress: [{ports: [{port: 8443}]}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: own, namespace: scaffold-system}
spec:
  selector: {matchLabels: {app: scaffold}}
  minAvailable: 1
