# An operator with one of everything that publish treats specially.
apiVersion: v1
kind: Namespace
metadata:
  name: widgets-system
  labels:
    widgets.test/exempt: "true"
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gadgets.widgets.test
spec:
  group: widgets.test
  names: {kind: Gadget, plural: gadgets}
  scope: Namespaced
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig:
        service: {name: widgets-webhook, namespace: widgets-system, path: /convert}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          description: |-
            A greeting such as {{ .Name }}.

            ---
            It may be {{- empty }}.
          properties:
            size: {type: integer, maximum: 2147483647, description: "<no value> means one"}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: widgets-manager
  namespace: widgets-system
  annotations:
    widgets.test/note: "{{ <no value> }}"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: widgets:manager
rules:
  - {apiGroups: [widgets.test, ""], resources: ["*"], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: widgets:manager
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "widgets:manager"}
subjects:
  - {kind: ServiceAccount, name: widgets-manager, namespace: widgets-system}
  - {kind: ServiceAccount, name: widgets-manager, namespace: elsewhere}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: widgets-auth-reader
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: extension-apiserver-authentication-reader}
subjects:
  - {kind: ServiceAccount, name: widgets-manager, namespace: widgets-system}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: widgets-config
  namespace: widgets-system
data:
  enabled: "yes"
  mode: "0644"
  page.tmpl: |
    {{ range .Items }}
      {{{ . }}}
    {{ end }}
---
apiVersion: v1
kind: Secret
metadata:
  name: widgets-token
  namespace: widgets-system
data:
  key.bin: AAECc2VzYW1l
stringData:
  token: open-sesame
---
apiVersion: v1
kind: Secret
metadata:
  name: widgets-certificate
  namespace: widgets-system
---
apiVersion: v1
kind: Service
metadata:
  name: widgets-webhook
  namespace: widgets-system
spec:
  selector: {app: widgets}
  ports:
    - {port: 443, targetPort: 9443}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: widgets-controller
  namespace: widgets-system
spec:
  replicas: 1
  selector:
    matchLabels: {app: widgets}
  template:
    metadata:
      labels: {app: widgets}
      annotations:
        kubectl.kubernetes.io/default-container: manager
    spec:
      serviceAccountName: widgets-manager
      terminationGracePeriodSeconds: 1
      securityContext: {runAsNonRoot: true}
      initContainers:
        - {name: migrate, image: "registry.test:5000/widgets:1.10", command: [/manager, migrate]}
      containers:
        - {name: proxy, image: "registry.test/proxy:2"}
        - name: manager
          image: registry.test:5000/widgets:1.10
          imagePullPolicy: Always
          command: [/manager]
          args: ["--format={{ .Name }}", "--level=1"]
          env:
            - {name: OWN_IMAGE, value: "registry.test:5000/widgets:1.10"}
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
          resources:
            limits: {memory: 64Mi}
          volumeMounts:
            - {name: scratch, mountPath: /scratch}
      volumes:
        - {name: scratch, emptyDir: {}}
