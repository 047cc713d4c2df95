---
# With widgets.yaml, one of everything that an OLM bundle treats specially.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: serving, namespace: widgets-system}
spec: {secretName: issued, dnsNames: [widgets-webhook.widgets-system.svc], issuerRef: {name: own}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: widgets}
webhooks:
  - name: same.widgets.test
    admissionReviewVersions: [v1]
    sideEffects: None
    namespaceSelector: {matchLabels: {widgets: "on"}}
    clientConfig: {caBundle: placeholder!, service: {name: widgets-webhook, namespace: widgets-system, path: /mutate}}
    rules: [{apiGroups: [widgets.test], apiVersions: [v1], resources: [gadgets], operations: [CREATE]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: widgets}
webhooks:
  - name: same.widgets.test
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {name: widgets-webhook, namespace: widgets-system, path: /validate}}
    rules: [{apiGroups: [widgets.test], apiVersions: [v1], resources: [gadgets], operations: [CREATE]}]
  - name: all.widgets.test
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {name: widgets-webhook, namespace: widgets-system, path: /all}}
    rules: [{apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: [CREATE]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: elect, namespace: widgets-system}
rules: [{apiGroups: [coordination.k8s.io], resources: [leases], verbs: ["*"]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: elect, namespace: widgets-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: elect}
subjects: [{kind: ServiceAccount, name: widgets-manager}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "widgets:reviews"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:auth-delegator"}
subjects: [{kind: ServiceAccount, name: widgets-manager, namespace: widgets-system}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: address, namespace: widgets-system}
data: {url: "https://widgets-webhook.widgets-system.svc"}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, namespace: widgets-system}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: migrate, image: "registry.test/migrate:1"}]
