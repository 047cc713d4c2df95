---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: omniworkers.omni.operatorhost.dev
spec:
  group: omni.operatorhost.dev
  names:
    categories:
    - omni
    kind: OmniWorkers
    listKind: OmniWorkersList
    plural: omniworkers
    singular: omniworkers
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: OmniWorkers is a set of worker machines.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: OmniWorkersSpec is one of the template's Workers documents.
            properties:
              clusterRef:
                description: Ref names an object in the same namespace.
                properties:
                  name:
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              deleteStrategy:
                description: Strategy changes all machines at once, unless it is Rolling.
                properties:
                  rolling:
                    description: Rolling limits how many machines change together.
                    properties:
                      maxParallelism:
                        format: int32
                        minimum: 1
                        type: integer
                    required:
                    - maxParallelism
                    type: object
                  type:
                    enum:
                    - Rolling
                    - Unset
                    type: string
                type: object
              kernelArgs:
                description: KernelArgs apply to static machines.
                items:
                  type: string
                type: array
              machineClass:
                description: MachineClass draws machines from a pool.
                properties:
                  name:
                    minLength: 1
                    type: string
                  size:
                    anyOf:
                    - type: integer
                    - type: string
                    description: Size is a number, or "unlimited".
                    x-kubernetes-int-or-string: true
                required:
                - name
                - size
                type: object
              machines:
                description: Machines are the IDs of static machines.
                items:
                  type: string
                type: array
              patches:
                items:
                  description: Patch is a Talos machine configuration patch, either
                    inline or in a file.
                  properties:
                    annotations:
                      additionalProperties:
                        type: string
                      type: object
                    file:
                      description: File is relative to the cluster's templateRoot.
                      type: string
                    idOverride:
                      description: IDOverride replaces the generated ID of the patch.
                      type: string
                    inline:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    labels:
                      additionalProperties:
                        type: string
                      type: object
                    name:
                      type: string
                  type: object
                type: array
              systemExtensions:
                items:
                  type: string
                type: array
              updateStrategy:
                description: Strategy changes all machines at once, unless it is Rolling.
                properties:
                  rolling:
                    description: Rolling limits how many machines change together.
                    properties:
                      maxParallelism:
                        format: int32
                        minimum: 1
                        type: integer
                    required:
                    - maxParallelism
                    type: object
                  type:
                    enum:
                    - Rolling
                    - Unset
                    type: string
                type: object
              upgradeStrategy:
                description: Strategy changes all machines at once, unless it is Rolling.
                properties:
                  rolling:
                    description: Rolling limits how many machines change together.
                    properties:
                      maxParallelism:
                        format: int32
                        minimum: 1
                        type: integer
                    required:
                    - maxParallelism
                    type: object
                  type:
                    enum:
                    - Rolling
                    - Unset
                    type: string
                type: object
              workerSetName:
                description: WorkerSetName defaults to metadata.name, and cannot be
                  control-planes.
                type: string
            required:
            - clusterRef
            type: object
          status:
            description: Status is what every kind reports.
            properties:
              conditions:
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
