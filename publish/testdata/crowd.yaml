# An operator with a sidecar, further workloads, a configuration file and a third-party object.
apiVersion: apps/v1
kind: Deployment
metadata: {name: crowd, namespace: crowd-system}
spec:
  selector: {matchLabels: {app: crowd}}
  template:
    metadata:
      labels: {app: crowd}
      annotations: {prometheus.io/port: "8080"}
    spec:
      containers:
        - name: manager
          image: registry.test/team/crowd:v1
          args: ["--metrics-bind-address=127.0.0.1:8080", --webhook-port, "9443", --redis-port=6379, "--agent-image=quay.test/agent:edge"]
          env:
            - {name: RELATED_IMAGE_CACHE, value: "redis:7"}
          ports: [{name: webhook, containerPort: 9443}]
          readinessProbe: {httpGet: {path: /readyz, port: 8081}}
          volumeMounts: [{name: config, mountPath: /config}]
        - name: proxy
          image: quay.test/brancz/proxy:v2
          args: ["--secure-listen-address=0.0.0.0:8443", "--upstream=http://127.0.0.1:8080/"]
          ports: [{name: https, containerPort: 8443}]
      volumes: [{name: config, configMap: {name: crowd}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: crowd, namespace: crowd-system}
data:
  config.yaml: |
    healthProbeBindAddress: :8081
    helper: registry.test/team/crowd:v1
    queueLength: 8081
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: node-agent, namespace: crowd-system}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      imagePullSecrets: [{name: theirs}]
      tolerations: [{operator: Exists}]
      containers: [{name: agent, image: "quay.test/agent:edge"}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, namespace: crowd-system}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: migrate, image: "registry.test/team/crowd:v1"}]
---
apiVersion: v1
kind: Service
metadata: {name: hook, namespace: crowd-system}
spec:
  selector: {app: crowd}
  ports: [{name: hook, port: 443, targetPort: 9443}, {name: https, port: 8443}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: crowd, namespace: crowd-system}
spec:
  podSelector: {matchLabels: {app: crowd}}
  ingress: [{ports: [{port: 9443}]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: crowd}
webhooks:
  - name: things.crowd.test
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {name: hook, namespace: crowd-system}}
    rules: [{apiGroups: [crowd.test], apiVersions: [v1], operations: [CREATE], resources: [things]}]
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {name: alerts, namespace: crowd-system}
spec: {groups: []}
