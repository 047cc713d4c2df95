---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: validating-webhook-configuration
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: webhook-service
      namespace: system
      path: /validate-omni-operatorhost-dev-v1alpha1-omnicluster
  failurePolicy: Fail
  name: omnicluster.omni.operatorhost.dev
  rules:
  - apiGroups:
    - omni.operatorhost.dev
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - omniclusters
  sideEffects: None
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: webhook-service
      namespace: system
      path: /validate-omni-operatorhost-dev-v1alpha1-omnicontrolplane
  failurePolicy: Fail
  name: omnicontrolplane.omni.operatorhost.dev
  rules:
  - apiGroups:
    - omni.operatorhost.dev
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - omnicontrolplanes
  sideEffects: None
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: webhook-service
      namespace: system
      path: /validate-omni-operatorhost-dev-v1alpha1-omnikubeconfigexport
  failurePolicy: Fail
  name: omnikubeconfigexport.omni.operatorhost.dev
  rules:
  - apiGroups:
    - omni.operatorhost.dev
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - omnikubeconfigexports
  sideEffects: None
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: webhook-service
      namespace: system
      path: /validate-omni-operatorhost-dev-v1alpha1-omnimachine
  failurePolicy: Fail
  name: omnimachine.omni.operatorhost.dev
  rules:
  - apiGroups:
    - omni.operatorhost.dev
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - omnimachines
  sideEffects: None
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: webhook-service
      namespace: system
      path: /validate-omni-operatorhost-dev-v1alpha1-omniworkers
  failurePolicy: Fail
  name: omniworkers.omni.operatorhost.dev
  rules:
  - apiGroups:
    - omni.operatorhost.dev
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - omniworkers
  sideEffects: None
