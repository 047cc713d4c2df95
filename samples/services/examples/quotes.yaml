apiVersion: services.operatorhost.dev/v1
kind: Quote
metadata:
  name: patience
spec:
  topic: patience
---
apiVersion: services.operatorhost.dev/v1
kind: Quote
metadata:
  name: retries
spec:
  topic: retries
