namespace: omni-system
namePrefix: omni-
resources:
  - ../crd
  - ../rbac
  - ../manager
  - ../webhook
  - ../certmanager
patches:
  - target: {kind: ValidatingWebhookConfiguration}
    patch: |
      - op: add
        path: /metadata/annotations
        value: {cert-manager.io/inject-ca-from: omni-system/omni-serving-cert}
