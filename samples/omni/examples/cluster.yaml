apiVersion: v1
kind: Secret
metadata: {name: omni}
stringData:
  serviceAccountKey: ${apphost:service-account-key}
---
apiVersion: omni.operatorhost.dev/v1alpha1
kind: OmniConnection
metadata: {name: omni}
spec:
  endpoint: ${apphost:simulator.http.url}
  auth:
    serviceAccountSecretRef: {name: omni}
---
apiVersion: omni.operatorhost.dev/v1alpha1
kind: OmniCluster
metadata: {name: demo}
spec:
  connectionRef: {name: omni}
  kubernetes: {version: v1.35.0}
  talos: {version: v1.13.2}
---
apiVersion: omni.operatorhost.dev/v1alpha1
kind: OmniControlPlane
metadata: {name: demo}
spec:
  clusterRef: {name: demo}
  machineClass: {name: small, size: 3}
---
apiVersion: omni.operatorhost.dev/v1alpha1
kind: OmniWorkers
metadata: {name: demo}
spec:
  clusterRef: {name: demo}
  machines: [rack-1]
---
apiVersion: omni.operatorhost.dev/v1alpha1
kind: OmniMachine
metadata: {name: rack-1}
spec:
  clusterRef: {name: demo}
  install: {disk: /dev/nvme0n1}
