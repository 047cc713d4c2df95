apiVersion: omni.operatorhost.dev/v1alpha1
kind: OmniKubeconfigExport
metadata: {name: deployer}
spec:
  clusterRef: {name: demo}
  targetSecretRef: {name: deployer}
  serviceAccount: {user: deployer, groups: [deployers]}
  ttl: 24h
  renewBefore: 4h
  deletionPolicy: Delete
---
apiVersion: omni.operatorhost.dev/v1alpha1
kind: OmniHelmRelease
metadata: {name: greeting}
spec:
  clusterRef: {name: demo}
  kubeconfigSecretRef: {name: deployer}
  namespace: greeting
  createNamespace: true
  skipCRDs: true
  chart:
    repository: ${apphost:simulator.http.url}/charts
    chart: greeting
    version: 1.0.0
    values: {message: Hello from the management cluster}
---
apiVersion: v1
kind: Secret
metadata: {name: database}
stringData: {password: only-an-example}
---
apiVersion: omni.operatorhost.dev/v1alpha1
kind: OmniSecretSync
metadata: {name: database}
spec:
  clusterRef: {name: demo}
  kubeconfigSecretRef: {name: deployer}
  sourceSecretRef: {name: database}
  targetSecretRef: {name: database, namespace: greeting}
  createNamespace: true
  deletionPolicy: Delete
