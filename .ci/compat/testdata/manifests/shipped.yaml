apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gears.compat.test}
spec:
  group: compat.test
  names: {kind: Gear, plural: gears}
  scope: Namespaced
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: shipped, namespace: shipped-system}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shipped, namespace: shipped-system}
spec:
  selector: {matchLabels: {app: shipped}}
  template:
    metadata: {labels: {app: shipped}}
    spec:
      serviceAccountName: shipped
      containers:
      - name: manager
        image: shipped:v1
