# There is no certificate here: a run makes one, and so does the chart.
apiVersion: v1
kind: Service
metadata: {name: webhook, namespace: controlplane}
spec:
  selector: {app: operator}
  ports:
    - {port: 443, targetPort: 9443}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: controlplane-operator}
webhooks:
  - name: resources.cpln.io
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: &service
      service: {name: webhook, namespace: controlplane, path: /protect}
    namespaceSelector: &unless-skipped
      matchExpressions:
        - {key: skip-webhook, operator: NotIn, values: ["true"]}
    rules:
      - apiGroups: [cpln.io]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [agents, auditctxs, cloudaccounts, domains, groups, gvcs, identities, ipsets, locations,
          mk8sclusters, orgs, policies, serviceaccounts, volumesets, workloads]
  - name: secrets.cpln.io
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: *service
    namespaceSelector: *unless-skipped
    objectSelector:
      matchLabels: {app.kubernetes.io/managed-by: cpln-operator}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [secrets]
