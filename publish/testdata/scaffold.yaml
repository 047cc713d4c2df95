# An operator with webhooks, and no certificate for them.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: parts.scaffold.test}
spec:
  group: scaffold.test
  names: {kind: Part, plural: parts}
  scope: Namespaced
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig:
        caBundle: Cg==
        service: {name: scaffold-webhook, namespace: scaffold-system, path: /convert}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: scaffold-validation}
webhooks:
  - name: parts.scaffold.test
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      caBundle: Cg==
      service: {name: scaffold-webhook, namespace: scaffold-system, path: /validate}
    rules:
      - {apiGroups: [scaffold.test], apiVersions: [v1], operations: [CREATE], resources: [parts]}
---
apiVersion: v1
kind: Service
metadata: {name: scaffold-webhook, namespace: scaffold-system}
spec:
  selector: {app: scaffold}
  ports: [{port: 443, targetPort: 9443}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: scaffold-manager}
rules:
  - {apiGroups: [scaffold.test], resources: [parts], verbs: [list]}
  - {apiGroups: [""], resources: [nodes, pods], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: scaffold-manager}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: scaffold-manager}
subjects: [{kind: ServiceAccount, name: scaffold, namespace: scaffold-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: scaffold-aggregate}
aggregationRule:
  clusterRoleSelectors: [{matchLabels: {scaffold.test/aggregate: "true"}}]
rules: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: scaffold-viewer
  labels: {scaffold.test/aggregate: "true"}
rules:
  - {apiGroups: [scaffold.test], resources: [parts], verbs: [get]}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: scaffold, namespace: scaffold-system}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: scaffold-config, namespace: scaffold-system}
data: {LEVEL: quiet}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: scaffold-controller, namespace: scaffold-system}
spec:
  selector:
    matchLabels: {app: scaffold}
  template:
    metadata:
      labels: {app: scaffold}
    spec:
      serviceAccountName: scaffold
      containers:
        - name: manager
          image: registry.test/scaffold:v3
          args: ["--metrics-bind-address=:8443"]
          envFrom: [{configMapRef: {name: scaffold-config}}]
          env:
            - {name: WATCH_NAMESPACE, value: ""}
            - {name: SCOPE, value: "in $(WATCH_NAMESPACE)"}
