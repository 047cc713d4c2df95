package chart

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

// workload gives an object that makes pods the values of its pod.
type workload struct {
	helpers
	*chartValues
	t  *template
	op *bundle.Operator
	// at is where its values sit. That is the operator's own key for the operator's own workload.
	at path
	// container is the one that values such as resources are for.
	podTemplate, pod, container object
	// podLabels and priorityClass are the manifests'.
	podLabels     labels.Set
	priorityClass string
	// reads has the ConfigMaps and Secrets that the pod reads.
	reads bundle.Reads
	ports *ports
}

// findWorkloads returns the operator's own workload, and then the further ones of its manifests.
func findWorkloads(h helpers, values *chartValues, op *bundle.Operator, owned []*template) (found []*workload) {
	for _, t := range owned {
		podTemplates := slices.Concat(manifest.Maps(t.fields, "spec", "template"), manifest.Maps(t.fields, "spec", "jobTemplate", "spec", "template"))
		pods := bundle.PodSpecs(t.Object)
		if len(podTemplates) == 0 || len(pods) == 0 || len(containersOf(pods[0])) == 0 {
			continue
		}
		w := &workload{
			helpers: h, chartValues: values, t: t, op: op, podTemplate: podTemplates[0], pod: pods[0],
			podLabels: labelsAt(podTemplates[0], "metadata", "labels"), priorityClass: textAt(pods[0], "priorityClassName"),
			reads: bundle.ReadsOf(pods[0]),
		}
		containers := containersOf(w.pod)
		if t.Workload {
			w.container = containers[op.ContainerIndex]
			found = slices.Insert(found, 0, w)
			continue
		}
		runsOperator := slices.IndexFunc(containers, func(c object) bool { return c["image"] == op.Container().Image })
		w.container = containers[max(runsOperator, 0)]
		found = append(found, w)
	}
	return found
}

// labelsAt returns the mapping of labels at a path.
func labelsAt(holder object, path ...string) labels.Set {
	set := labels.Set{}
	for _, mapping := range manifest.Maps(holder, path...) {
		for key, value := range mapping {
			if text, ok := value.(string); ok {
				set[key] = text
			}
		}
	}
	return set
}

// selectedBy reports whether an object has a selector at path that is not empty and matches the pod.
func (w *workload) selectedBy(t *template, path ...string) bool {
	selector := labelsAt(t.fields, path...)
	return t.namespace == w.t.namespace && len(selector) > 0 && selector.AsSelector().Matches(w.podLabels)
}

func (w *workload) declareAll() {
	if w.t.Workload {
		w.at = valuesOf(w.op)
		w.declare(w.at.to("labels"), object{}, aTextMap, "Labels for each of the "+w.op.Noun()+"'s objects but its CRDs. An object's own win.")
		w.declare(w.at.to("annotations"), object{}, aTextMap, "Annotations for the same objects.")
	} else {
		w.group(valuesOf(w.op, "workloads"), "The further workloads of the manifests. Each has the same values as the operator's own.")
		w.at = w.freePath(valuesOf(w.op, "workloads"), keyOf(w.t.name))
		w.group(w.at, fmt.Sprintf("%s %s, and its container %s.", w.t.GetKind(), w.t.name, textAt(w.container, "name")))
	}
	if w.t.Workload && w.t.Is(manifest.StatefulSet, manifest.DaemonSet) {
		child(w.t.fields, "metadata", "annotations")[bundle.OperatorAnnotation] = w.op.Name
	}
	w.rollout()
	w.program()
	w.scheduling()
	w.network()
	w.metadata()
	w.t.podPatch = w.value("podPatch", object{}, aMapping,
		"Is merged into the pod's spec, last of all, for fields that have no value of their own.\n"+
			"Lists of named items, such as containers, merge by name. \"$patch: delete\" removes a mapping or an item.")
}

// value declares one of the workload's values. Only the operator's own are explained, since the others repeat them.
func (w *workload) value(name string, byDefault any, accepts *schema, comment string) string {
	if !w.t.Workload {
		comment = ""
	}
	return w.declare(w.at.to(name), byDefault, accepts, comment)
}

// fixed reports whether a further workload's field holds a parameter, which no default can. Such a field gets no value.
func (w *workload) fixed(field any) bool { return !w.t.Workload && yamlgen.Spliced(spell(field, "")) }

// field makes a value of a mapping or a list, with the manifests' as its default.
func (w *workload) field(holder object, key, name string, accepts *schema, comment string) {
	own := holder[key]
	if w.fixed(own) {
		return
	}
	mapping, isMapping := own.(object)
	if own == nil {
		own = accepts.empty()
	}
	node := w.structure(w.value(name, own, accepts, comment))
	holder[key] = node
	if isMapping && len(mapping) == 0 {
		holder[key] = node.Value
	}
}

func (w *workload) rollout() {
	spec := child(w.t.fields, "spec")
	if w.t.Is(manifest.Deployment, manifest.StatefulSet) {
		replicas := w.value("replicas", spec["replicas"], aCount,
			"The number of pods. With null the field is left out, which means one, or what an autoscaler sets.")
		spec["replicas"] = yamlgen.Optional{If: isSet(replicas), Value: yamlgen.Expr("int " + replicas)}
	}
	if w.t.Is(manifest.Deployment) {
		w.field(spec, "strategy", "strategy", aMapping.implied(), "How an upgrade replaces the pods.")
	}
}

func (w *workload) program() {
	whose := "the " + w.op.Noun() + "'s container."
	w.field(w.container, "resources", "resources", aMapping, "Requests and limits of "+whose)
	args := w.value("extraArgs", list{}, aTextList, "Arguments that follow the manifests' own.")
	extend(w.container, "args", yamlgen.Optional{If: args, Value: yamlgen.Block(w.include("items", args) + " | trim")})
	w.value("extraEnv", list{}, aNamedList, "Variables, as in a container. One with the name of one of the manifests' takes its place.")
	extend(w.pod, "volumes", w.structure(w.value("extraVolumes", list{}, aNamedList, "Further volumes of the pod.")))
	extend(w.container, "volumeMounts", w.structure(w.value("extraVolumeMounts", list{}, aNamedList, "Further mounts of "+whose)))
	w.field(w.pod, "securityContext", "podSecurityContext", aMapping, "The pod's security context. Set a key to null to remove it.")
	w.field(w.container, "securityContext", "securityContext", aMapping, "The security context of "+whose)
}

func (w *workload) scheduling() {
	if !w.fixed(w.pod["nodeSelector"]) {
		w.pod["nodeSelector"] = w.strings(w.value("nodeSelector", child(w.pod, "nodeSelector"), aTextMap, "Labels that the pod's node must have."))
	}
	w.field(w.pod, "tolerations", "tolerations", aList, "Taints that the pod tolerates.")
	w.field(w.pod, "affinity", "affinity", aMapping, "The pod's affinity to nodes and to other pods.")
	w.field(w.pod, "topologySpreadConstraints", "topologySpreadConstraints", aList, "How the pods spread over nodes and zones.")
	if !w.fixed(w.priorityClass) {
		class := w.value("priorityClassName", w.priorityClass, aText, "The pod's PriorityClass.")
		w.pod["priorityClassName"] = yamlgen.Optional{If: class, Value: w.text(class)}
	}
}

func (w *workload) network() {
	onHost := w.pod["hostNetwork"] == true
	host := w.value("hostNetwork", onHost, aSwitch, "Uses the node's network, for a cluster whose API server cannot reach pods.")
	w.pod["hostNetwork"] = yamlgen.Optional{If: host, Value: true}
	if w.fixed(w.pod["dnsPolicy"]) {
		return
	}
	policy := w.value("dnsPolicy", textAt(w.pod, "dnsPolicy"), oneOf("", "ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"),
		"Empty leaves it to Kubernetes, or means ClusterFirstWithHostNet if you switch hostNetwork on.")
	if onHost {
		w.pod["dnsPolicy"] = yamlgen.Optional{If: policy, Value: yamlgen.Expr(policy)}
	} else {
		w.pod["dnsPolicy"] = yamlgen.Optional{If: anyOf(policy, host), Value: yamlgen.Expr(policy + ` | default "ClusterFirstWithHostNet"`)}
	}
}

func (w *workload) metadata() {
	metadata := child(w.podTemplate, "metadata")
	bare := len(metadata) == 0
	labels := w.value("podLabels", object{}, aTextMap, "Further labels of the pod. They change neither the selector nor the manifests' own.")
	w.more(child(metadata, "labels"), labels)
	if !w.fixed(metadata["annotations"]) {
		annotations := w.value("podAnnotations", child(metadata, "annotations"), aTextMap, "The pod's annotations.")
		metadata["annotations"] = object{yamlgen.More: w.strings(annotations)}
		if bare && !w.t.Workload {
			w.podTemplate["metadata"] = yamlgen.Optional{If: anyOf(labels, annotations), Value: metadata}
		}
	}
}

// mergeEnv merges the container's own variables with those from the values. Each of reasons is a pipeline that adds some.
func (w *workload) mergeEnv(reasons ...string) {
	env, _ := w.container["env"].(list)
	extra := w.at.to("extraEnv").ref()
	if len(env) == 0 {
		w.container["env"] = w.structure(extra)
		return
	}
	always := len(mapsAt(w.container, "env")) > 0
	helper := "env." + w.id()
	w.t.preamble = "{{- /* The container's own variables. */}}\n" + w.define(helper, yamlgen.Template(env, "")) + w.t.preamble
	merged := yamlgen.Block(w.call("env", "("+w.include(helper, ".")+")", w.at.ref()))
	w.container["env"] = merged
	if !always {
		w.container["env"] = yamlgen.Optional{If: anyOf(append(reasons, extra)...), Value: merged}
	}
}

// id tells the workload's helpers from those of the others.
func (w *workload) id() string {
	if w.t.Workload {
		return w.op.Name
	}
	return w.op.Name + "." + strings.Join(w.at[2:], ".")
}
