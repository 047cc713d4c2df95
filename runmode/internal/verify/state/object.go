// Package state compares what clusters hold, and masks what differs between undisturbed runs. It does no I/O.
package state

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/runmode/internal/activity"
)

// Object is what is compared of one object. It holds no Secret's data.
type Object struct {
	event.ObjectRef
	Environment  string
	UID          types.UID
	GenerateName string
	Owners       []metav1.OwnerReference
	Finalizers   []string
	// Fields has the values at each path, as JSON. A list with no names has all its items at one path, so their order does not count.
	Fields Fields
	// template has the fields of a pod template, with their times and UIDs as they are.
	template Fields
}

// Fields is by path.
type Fields map[string][]string

// Snapshot is the objects at one time.
type Snapshot []*Object

// Find returns nil if there is no such object.
func (s Snapshot) Find(environment string, ref event.ObjectRef) *Object {
	if i := slices.IndexFunc(s, func(o *Object) bool { return o.Environment == environment && o.ObjectRef == ref }); i >= 0 {
		return s[i]
	}
	return nil
}

// Derived reports whether Kubernetes makes the object out of another, which says all there is to compare.
func Derived(o *unstructured.Unstructured) bool {
	switch owner := metav1.GetControllerOf(o); o.GroupVersionKind().GroupKind().String() {
	case "Pod", "ReplicaSet.apps", "ControllerRevision.apps", "Job.batch", "EndpointSlice.discovery.k8s.io":
		return owner != nil && slices.Contains([]string{"v1", "apps/v1", "batch/v1"}, owner.APIVersion)
	case "Endpoints":
		return o.GetLabels()["endpoints.kubernetes.io/managed-by"] == "endpoint-controller"
	case "ServiceAccount":
		return o.GetName() == "default"
	}
	return false
}

// counters are the annotations in which Kubernetes counts the steps that led to a state.
var counters = []string{"deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation"}

// New changes o.
func New(environment string, o *unstructured.Unstructured) *Object {
	kind := o.GroupVersionKind()
	object := &Object{
		ObjectRef:   event.ObjectRef{Group: kind.Group, Kind: kind.Kind, Namespace: o.GetNamespace(), Name: o.GetName()},
		Environment: environment, UID: o.GetUID(), GenerateName: o.GetGenerateName(), Owners: o.GetOwnerReferences(), Finalizers: o.GetFinalizers(),
		Fields: Fields{}, template: Fields{},
	}
	generation := o.GetGeneration()
	activity.Conceal(o.Object)
	for _, name := range counters {
		unstructured.RemoveNestedField(o.Object, "metadata", "annotations", name)
	}
	metadata, _ := o.Object["metadata"].(map[string]any)
	maps.DeleteFunc(metadata, func(key string, _ any) bool {
		return !slices.Contains([]string{"labels", "annotations", "ownerReferences", "finalizers", "deletionTimestamp"}, key)
	})
	delete(o.Object, "apiVersion")
	delete(o.Object, "kind")
	// The status of a built-in kind is not the operator's work.
	if scheme.Scheme.IsGroupRegistered(kind.Group) || kind.Group == "apiextensions.k8s.io" {
		delete(o.Object, "status")
	}
	object.Fields.add("", o.Object, generation)
	for path, values := range object.Fields {
		if object.inTemplate(path) {
			object.template[path] = slices.Clone(values)
		}
		if strings.HasSuffix(path, orderSuffix) {
			delete(object.Fields, path)
		}
		for i, value := range values {
			values[i] = uids.ReplaceAllString(times.ReplaceAllString(value, "<time>"), "<uid>")
		}
		slices.Sort(values)
	}
	return object
}

var (
	times = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z| ?[+-]\d\d:?\d\d)?`)
	uids  = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
)

const orderSuffix = " (order)"

func (f Fields) add(path string, value any, generation int64) {
	switch v := value.(type) {
	case nil:
	case map[string]any:
		for key, field := range v {
			f.add(activity.FieldPath(path, key), field, generation)
		}
	case []any:
		names := itemNames(v)
		// The order of a container's variables and volumes is part of its template.
		if within(path, "spec.template") && len(v) > 1 && names[0] != "" {
			f[path+orderSuffix] = append(f[path+orderSuffix], strings.Join(names, " "))
		}
		for i, item := range v {
			f.add(path+"["+names[i]+"]", item, generation)
		}
	case string:
		f[path] = append(f[path], strconv.Quote(v))
	default:
		text := fmt.Sprint(v)
		// A fault may change how often the spec was written.
		if v == generation && strings.HasSuffix(path, "observedGeneration") {
			text = "<generation>"
		}
		f[path] = append(f[path], text)
	}
}

// itemNames are empty unless each item has its own.
func itemNames(items []any) []string {
	for _, key := range []string{"name", "type"} {
		if names := activity.NamesOf(items, key); len(names) == len(items) {
			return names
		}
	}
	return make([]string, len(items))
}

// within reports whether a path is another, or below it.
func within(path, parent string) bool {
	rest, found := strings.CutPrefix(path, parent)
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// parents returns the paths above one, the nearest first.
func parents(path string) (all []string) {
	depth := 0
	for i, c := range path {
		if depth == 0 && i > 0 && (c == '.' || c == '[') {
			all = append(all, path[:i])
		}
		switch c {
		case '[':
			depth++
		case ']':
			depth--
		}
	}
	slices.Reverse(all)
	return all
}

func (f Fields) has(parent string) bool {
	for path := range f {
		if within(path, parent) {
			return true
		}
	}
	return false
}

// paths returns those of all, in order.
func paths(all ...Fields) (sorted []string) {
	for _, f := range all {
		sorted = slices.AppendSeq(sorted, maps.Keys(f))
	}
	slices.Sort(sorted)
	return slices.Compact(sorted)
}

func show(values []string) string { return activity.MaskDigests(strings.Join(values, ", ")) }

// inTemplate reports whether a path of a workload is in its pod template, so that a change replaces its pods.
func (o *Object) inTemplate(path string) bool {
	return o.Group == "apps" && within(path, "spec.template")
}
