# As kubebuilder's Role for leader election does, this allows ConfigMaps in the operator's own namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: election, namespace: example-system}
rules:
- {apiGroups: [""], resources: [configmaps], verbs: [create, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: election, namespace: example-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: election}
subjects:
- {kind: ServiceAccount, name: controller, namespace: example-system}
