apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.compat.test}
spec:
  group: compat.test
  names: {kind: Gadget, plural: gadgets}
  scope: Namespaced
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: local-system}
data: {colour: blue}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: local, namespace: local-system}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: local, namespace: local-system}
spec:
  selector: {matchLabels: {app: local}}
  template:
    metadata: {labels: {app: local}}
    spec:
      serviceAccountName: local
      containers:
      - name: manager
        image: local:v1
