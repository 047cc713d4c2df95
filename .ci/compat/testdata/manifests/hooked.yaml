apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: levers.compat.test}
spec:
  group: compat.test
  names: {kind: Lever, plural: levers}
  scope: Namespaced
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: hooked, namespace: hooked-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: hooked}
rules:
- {apiGroups: [compat.test], resources: [levers], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: hooked}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hooked}
subjects:
- {kind: ServiceAccount, name: hooked, namespace: hooked-system}
---
apiVersion: v1
kind: Secret
metadata: {name: login, namespace: hooked-system}
data: {user: bWU=}
stringData: {password: example}
---
apiVersion: v1
kind: Service
metadata: {name: hooked, namespace: hooked-system}
spec:
  selector: {app: hooked}
  ports: [{port: 443, targetPort: 9443}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: hooked}
webhooks:
- name: levers.compat.test
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {name: hooked, namespace: hooked-system, path: /validate}}
  rules:
  - {apiGroups: [compat.test], apiVersions: [v1], operations: [CREATE], resources: [levers]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: hooked, namespace: hooked-system}
spec:
  selector: {matchLabels: {app: hooked}}
  template:
    metadata: {labels: {app: hooked}}
    spec:
      serviceAccountName: hooked
      containers:
      - name: manager
        image: hooked:v1
        args: ["--metrics-bind-address=:8080"]
        env: [{name: WATCH_NAMESPACE, value: ""}]
        volumeMounts: [{name: certificate, mountPath: /tmp/k8s-webhook-server/serving-certs}]
      volumes: [{name: certificate, secret: {secretName: hooked-certificate}}]
