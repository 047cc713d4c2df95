# The platform owns the schemas, so the synced kinds share one that keeps unknown fields.
apiVersion: v1
kind: List
items:
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: agents.cpln.io}
    spec:
      group: cpln.io
      scope: Namespaced
      names: {kind: agent, plural: agents}
      versions: &synced
        - name: v1
          served: true
          storage: true
          subresources: {status: {}}
          additionalPrinterColumns:
            - {name: Phase, type: string, jsonPath: .status.phase}
            - {name: Error, type: string, jsonPath: .status.operator.validationError}
          schema:
            openAPIV3Schema:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                org: {type: string, description: The org. There is no default.}
                gvc: {type: string, description: "The GVC of a workload, an identity or a volume set."}
                description: {type: string}
                tags: {type: object, x-kubernetes-preserve-unknown-fields: true}
                spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
                status: {type: object, x-kubernetes-preserve-unknown-fields: true}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: auditctxs.cpln.io}
    spec: {group: cpln.io, scope: Namespaced, names: {kind: auditctx, plural: auditctxs}, versions: *synced}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: cloudaccounts.cpln.io}
    spec: {group: cpln.io, scope: Namespaced, names: {kind: cloudaccount, plural: cloudaccounts}, versions: *synced}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: domains.cpln.io}
    spec: {group: cpln.io, scope: Namespaced, names: {kind: domain, plural: domains}, versions: *synced}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: groups.cpln.io}
    spec: {group: cpln.io, scope: Namespaced, names: {kind: group, plural: groups}, versions: *synced}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: gvcs.cpln.io}
    spec: {group: cpln.io, scope: Namespaced, names: {kind: gvc, plural: gvcs}, versions: *synced}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: identities.cpln.io}
    spec: {group: cpln.io, scope: Namespaced, names: {kind: identity, plural: identities}, versions: *synced}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: ipsets.cpln.io}
    spec: {group: cpln.io, scope: Namespaced, names: {kind: ipset, plural: ipsets}, versions: *synced}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: locations.cpln.io}
    spec: {group: cpln.io, scope: Namespaced, names: {kind: location, plural: locations}, versions: *synced}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: mk8sclusters.cpln.io}
    spec: {group: cpln.io, scope: Namespaced, names: {kind: mk8scluster, plural: mk8sclusters}, versions: *synced}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: orgs.cpln.io}
    spec: {group: cpln.io, scope: Namespaced, names: {kind: org, plural: orgs}, versions: *synced}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: policies.cpln.io}
    spec: {group: cpln.io, scope: Namespaced, names: {kind: policy, plural: policies}, versions: *synced}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: serviceaccounts.cpln.io}
    spec: {group: cpln.io, scope: Namespaced, names: {kind: serviceaccount, plural: serviceaccounts}, versions: *synced}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: volumesets.cpln.io}
    spec: {group: cpln.io, scope: Namespaced, names: {kind: volumeset, plural: volumesets}, versions: *synced}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: workloads.cpln.io}
    spec: {group: cpln.io, scope: Namespaced, names: {kind: workload, plural: workloads}, versions: *synced}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: secrets.cpln.io}
    spec: {group: cpln.io, scope: Namespaced, names: {kind: secret, plural: secrets}, versions: *synced}

  # Children, which only the operator writes.
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: containerstatuses.cpln.io}
    spec:
      group: cpln.io
      scope: Namespaced
      names: {kind: containerstatus, plural: containerstatuses}
      versions: &child
        - name: v1
          served: true
          storage: true
          additionalPrinterColumns:
            - {name: Ready, type: boolean, jsonPath: .status.ready}
          schema:
            openAPIV3Schema:
              type: object
              properties:
                status: {type: object, x-kubernetes-preserve-unknown-fields: true}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: deployments.cpln.io}
    spec: {group: cpln.io, scope: Namespaced, names: {kind: deployment, plural: deployments}, versions: *child}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: deploymentversions.cpln.io}
    spec: {group: cpln.io, scope: Namespaced, names: {kind: deploymentversion, plural: deploymentversions}, versions: *child}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: jobexecutionstatuses.cpln.io}
    spec: {group: cpln.io, scope: Namespaced, names: {kind: jobexecutionstatus, plural: jobexecutionstatuses}, versions: *child}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: persistentvolumestatuses.cpln.io}
    spec: {group: cpln.io, scope: Namespaced, names: {kind: persistentvolumestatus, plural: persistentvolumestatuses}, versions: *child}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: volumesetstatuslocations.cpln.io}
    spec: {group: cpln.io, scope: Namespaced, names: {kind: volumesetstatuslocation, plural: volumesetstatuslocations}, versions: *child}
