{{- $authority := genCA "op" 1 }}
{{- $pair := genSignedCert "hook" nil (list (print "hook." .Release.Namespace ".svc")) 1 $authority }}
apiVersion: v1
kind: Secret
metadata: {name: keys}
stringData: {tls.crt: {{ quote $pair.Cert }}, tls.key: {{ quote $pair.Key }}, ca.crt: {{ quote $authority.Cert }} }
---
apiVersion: v1
kind: Service
metadata: {name: hook}
spec: {selector: {app: op}, ports: [{port: 443, targetPort: 9443}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: op}
webhooks:
  - name: check.op.test
    clientConfig: {caBundle: {{ b64enc $authority.Cert }}, service: {name: hook, namespace: {{ .Release.Namespace }} }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: op}
spec:
  selector: {matchLabels: {app: op}}
  template:
    metadata:
      labels: {app: op}
      annotations: {restart: {{ randAlpha 12 | quote }} }
    spec:
      volumes: [{name: keys, secret: {secretName: keys}}]
      containers: [{name: op, image: example.test/op, volumeMounts: [{name: keys, mountPath: /keys}]}]
