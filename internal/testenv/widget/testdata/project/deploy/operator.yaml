apiVersion: v1
kind: Namespace
metadata:
  name: example-system
  labels: {team: widgets}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: controller, namespace: example-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: example-system}
rules:
- {apiGroups: [example.test], resources: [widgets], verbs: [list, patch]}
- {apiGroups: [example.test], resources: [widgets/status], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: example-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: example-system}
subjects:
- {kind: ServiceAccount, name: controller, namespace: example-system}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: example-system}
data: {settings.txt: plain, greeting: hello}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: controller, namespace: example-system}
spec:
  selector: {matchLabels: {app: example-system}}
  template:
    metadata: {labels: {app: example-system}}
    spec:
      serviceAccountName: controller
      containers:
      - name: manager
        image: widget:v1
        command: [/manager]
        args: [--leader-elect, "--health-probe-bind-address=:8081", --config=/etc/widget/settings.txt]
        env:
        - {name: GREETING, valueFrom: {configMapKeyRef: {name: settings, key: greeting}}}
        readinessProbe: {httpGet: {path: /readyz, port: 8081}}
        volumeMounts: [{name: settings, mountPath: /etc/widget}]
      volumes: [{name: settings, configMap: {name: settings}}]
