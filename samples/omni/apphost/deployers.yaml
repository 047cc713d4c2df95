# What a kubeconfig that is exported for the group "deployers" may do in the workload cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: deployers}
rules:
  - {apiGroups: ["", batch], resources: [configmaps, secrets, jobs], verbs: ["*"]}
  - {apiGroups: ["", apiextensions.k8s.io], resources: [namespaces, customresourcedefinitions], verbs: [get, create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: deployers}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: deployers}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: deployers}
