# The references have the prefix and the namespace that config/default gives.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: selfsigned
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: serving-cert
spec:
  dnsNames: [omni-webhook-service.omni-system.svc]
  issuerRef: {kind: Issuer, name: omni-selfsigned}
  secretName: webhook-server-cert
