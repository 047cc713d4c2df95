---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: manager-role
rules:
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - create
  - delete
  - get
  - list
  - update
  - watch
- apiGroups:
  - omni.operatorhost.dev
  resources:
  - omniclusters
  - omnihelmreleases
  - omnikubeconfigexports
  - omnisecretsyncs
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - omni.operatorhost.dev
  resources:
  - omniclusters/status
  - omniconnections/status
  - omnicontrolplanes/status
  - omnihelmreleases/status
  - omnikubeconfigexports/status
  - omnimachines/status
  - omnisecretsyncs/status
  - omniworkers/status
  verbs:
  - patch
- apiGroups:
  - omni.operatorhost.dev
  resources:
  - omniconnections
  - omnicontrolplanes
  - omnimachines
  - omniworkers
  verbs:
  - get
  - list
  - watch
