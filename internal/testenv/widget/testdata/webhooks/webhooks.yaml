apiVersion: v1
kind: Service
metadata: {name: webhook, namespace: example-system}
spec:
  selector: {app: example-system}
  ports: [{port: 443, targetPort: 9443}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: example-system}
webhooks:
- name: default.example.test
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  clientConfig: {service: {name: webhook, namespace: example-system, path: /mutate}}
  rules: [{apiGroups: [example.test], apiVersions: [v1], resources: [widgets], operations: [CREATE]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: example-system}
webhooks:
- name: limit.example.test
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  objectSelector: {matchExpressions: [{key: exempt, operator: DoesNotExist}]}
  clientConfig: {service: {name: webhook, namespace: example-system, path: /validate}}
  rules: [{apiGroups: [example.test], apiVersions: [v1], resources: [widgets], operations: [CREATE, UPDATE]}]
