package chart

import (
	"fmt"
	"slices"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

// workload gives the operator's workload its values.
func (b *builder) workload(op *bundle.Operator) {
	t, pod, container := b.deployment(op)
	b.group(valuesOf(op), fmt.Sprintf("The %s %q, which runs as %s.", op.Noun(), op.Name, t.Object))
	declareImages(b.helpers, b.chartValues, op, b.bundle.Operators, b.owned(op))

	if t.Is(manifest.StatefulSet, manifest.DaemonSet) {
		child(t.fields, "metadata", "annotations")[bundle.OperatorAnnotation] = op.Name
	}
	spec := child(t.fields, "spec")
	if !op.Task && !t.Is(manifest.DaemonSet) {
		replicas := b.declare(valuesOf(op, "replicas"), spec["replicas"], aCount,
			"The number of pods. With null the field is left out, which means one, or what an autoscaler sets.")
		spec["replicas"] = yamlgen.Optional{If: isSet(replicas), Value: yamlgen.Expr("int " + replicas)}
	}

	// field makes a value of a field, with the manifests' as its default.
	field := func(holder map[string]any, key, name string, accepts *schema, comment string) {
		own, present := holder[key]
		if !present {
			own = accepts.empty()
		}
		node := b.structure(b.declare(valuesOf(op, name), own, accepts, comment))
		holder[key] = node
		if mapping, ok := own.(map[string]any); ok && present && len(mapping) == 0 {
			holder[key] = node.Value
		}
	}
	field(container, "resources", "resources", aMapping, "Requests and limits of the "+op.Noun()+"'s container.")

	args := b.declare(valuesOf(op, "extraArgs"), []any{}, aTextList, "Arguments that follow the manifests' own.")
	extend(container, "args", yamlgen.Optional{If: args, Value: yamlgen.Block(b.include("items", args) + " | trim")})
	b.declare(valuesOf(op, "extraEnv"), []any{}, aNamedList, "Variables, as in a container. One with the name of one of the manifests' takes its place.")
	extend(pod, "volumes", b.structure(b.declare(valuesOf(op, "extraVolumes"), []any{}, aNamedList, "Further volumes of the pod.")))
	extend(container, "volumeMounts", b.structure(b.declare(valuesOf(op, "extraVolumeMounts"), []any{}, aNamedList,
		"Further mounts of the "+op.Noun()+"'s container.")))

	pod["nodeSelector"] = b.strings(b.declare(valuesOf(op, "nodeSelector"), child(pod, "nodeSelector"), aTextMap, "Labels that the pod's node must have."))
	field(pod, "tolerations", "tolerations", aList, "Taints that the pod tolerates.")
	field(pod, "affinity", "affinity", aMapping, "The pod's affinity to nodes and to other pods.")
	field(pod, "topologySpreadConstraints", "topologySpreadConstraints", aList, "How the pods spread over nodes and zones.")
	class := b.declare(valuesOf(op, "priorityClassName"), op.Deployment.Spec.Template.Spec.PriorityClassName, aText, "The pod's PriorityClass.")
	pod["priorityClassName"] = yamlgen.Optional{If: class, Value: b.text(class)}
	field(pod, "securityContext", "podSecurityContext", aMapping, "The pod's security context. Set a key to null to remove it.")
	field(container, "securityContext", "securityContext", aMapping, "The security context of the "+op.Noun()+"'s container.")

	b.declare(valuesOf(op, "labels"), map[string]any{}, aTextMap, "Labels for each of the "+op.Noun()+"'s objects but its CRDs. An object's own win.")
	b.declare(valuesOf(op, "annotations"), map[string]any{}, aTextMap, "Annotations for the same objects.")
	metadata := child(spec, "template", "metadata")
	b.more(child(metadata, "labels"), b.declare(valuesOf(op, "podLabels"), map[string]any{}, aTextMap,
		"Further labels of the pod. They change neither the selector nor the manifests' own."))
	annotations := b.declare(valuesOf(op, "podAnnotations"), child(metadata, "annotations"), aTextMap, "The pod's annotations.")
	metadata["annotations"] = map[string]any{yamlgen.More: b.strings(annotations)}
}

// deployment returns the operator's template, and the pod specification and the container within it.
func (b *builder) deployment(op *bundle.Operator) (t *template, pod, container map[string]any) {
	t = b.templates[slices.IndexFunc(b.templates, func(t *template) bool { return t.Workload && t.Owners[0] == op })]
	pod = child(t.fields, "spec", "template", "spec")
	return t, pod, manifest.Maps(pod, "containers", "*")[op.ContainerIndex]
}
