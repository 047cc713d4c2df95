# The token of the org acme.
apiVersion: v1
kind: Secret
metadata:
  name: acme
  namespace: controlplane
  labels: {app.kubernetes.io/managed-by: cpln-operator}
stringData:
  token: ${apphost:api-token}
---
apiVersion: cpln.io/v1
kind: gvc
metadata: {name: shop, namespace: default}
org: acme
spec:
  staticPlacement:
    locationLinks: [//location/west]
---
apiVersion: cpln.io/v1
kind: workload
metadata: {name: web, namespace: default}
org: acme
gvc: shop
description: The shop's front end
spec:
  type: serverless
  containers:
    - {name: main, image: "nginx:1.29", port: 80}
---
apiVersion: cpln.io/v1
kind: volumeset
metadata: {name: uploads, namespace: default}
org: acme
gvc: shop
spec: {initialCapacity: 10}
---
apiVersion: v1
kind: Secret
type: opaque
metadata:
  name: motto
  namespace: default
  labels: {app.kubernetes.io/managed-by: cpln-operator}
  annotations: {cpln.io/org: acme, cpln.io/team: shop}
stringData: {payload: open sesame, encoding: plain}
