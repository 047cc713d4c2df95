package objects

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/operatorhost/operatorhost/internal/event"
)

// Get reads one custom resource.
func (c *Cluster) Get(ctx context.Context, crd CRD, namespace, name string) (*unstructured.Unstructured, error) {
	return c.objects.Resource(crd.Resource).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
}

// Detail is a custom resource on its own page. Note says why events are missing.
type Detail struct {
	*Summary
	Group string `json:"group"`
	// Version is the one among Versions in which it was read.
	Version  string   `json:"version"`
	Versions []string `json:"versions"`
	YAML     string   `json:"yaml"`
	Editable string   `json:"editable"`
	Events   []Event  `json:"events"`
	Note     string   `json:"note,omitempty"`
}

// Event is something that was reported about an object.
type Event struct {
	Type    string `json:"type"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	Count   int32  `json:"count"`
	Time    int64  `json:"time"`
}

// asYAML redacts the object before it becomes YAML, which folds and quotes text beyond recognition.
func asYAML(o *unstructured.Unstructured, redact func(string) string) (string, error) {
	shown := o.DeepCopy()
	shown.SetManagedFields(nil)
	unstructured.RemoveNestedField(shown.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	text, err := yaml.Marshal(conceal(shown.Object, redact))
	return string(text), err
}

// Editable returns an object's YAML without its status, and without the metadata that the server writes.
func Editable(o *unstructured.Unstructured, redact func(string) string) (string, error) {
	o = o.DeepCopy()
	delete(o.Object, "status")
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"} {
		unstructured.RemoveNestedField(o.Object, "metadata", field)
	}
	// A patch that removed an empty map would take the hidden annotation along.
	unstructured.RemoveNestedField(o.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	if len(o.GetAnnotations()) == 0 {
		o.SetAnnotations(nil)
	}
	return asYAML(o, redact)
}

// Describe adds the object's events.
func (c *Cluster) Describe(ctx context.Context, crd CRD, o *unstructured.Unstructured, redact func(string) string) (detail Detail, err error) {
	detail = Detail{
		Summary: crd.summarizer().summarize(o), Group: crd.Resource.Group, Version: crd.Resource.Version, Versions: crd.Versions, Events: []Event{},
	}
	if detail.YAML, err = asYAML(o, redact); err != nil {
		return Detail{}, err
	}
	if detail.Editable, err = Editable(o, redact); err != nil {
		return Detail{}, err
	}
	list, err := c.objects.Resource(corev1.SchemeGroupVersion.WithResource("events")).Namespace(o.GetNamespace()).
		List(ctx, metav1.ListOptions{FieldSelector: "involvedObject.uid=" + string(o.GetUID()), Limit: maxListed})
	if err != nil {
		detail.Note = "Events cannot be read: " + err.Error()
		return detail, nil
	}
	for _, item := range list.Items {
		var e corev1.Event
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &e); err != nil {
			return Detail{}, err
		}
		entry := Event{e.Type, e.Reason, e.Message, max(e.Count, 1), max(e.CreationTimestamp.UnixMilli(), e.LastTimestamp.UnixMilli(), e.EventTime.UnixMilli())}
		if e.Series != nil {
			entry.Count, entry.Time = e.Series.Count, e.Series.LastObservedTime.UnixMilli()
		}
		detail.Events = append(detail.Events, entry)
	}
	slices.SortStableFunc(detail.Events, func(a, b Event) int { return cmp.Compare(b.Time, a.Time) })
	return detail, nil
}

// conceal redacts keys and text, and hides the data of a Secret that is embedded in the object.
func conceal(value any, redact func(string) string) any {
	switch v := value.(type) {
	case string:
		return redact(v)
	case []any:
		for i := range v {
			v[i] = conceal(v[i], redact)
		}
	case map[string]any:
		clean := make(map[string]any, len(v))
		for key, item := range v {
			if v["kind"] == "Secret" && (key == "data" || key == "stringData") || key == corev1.LastAppliedConfigAnnotation {
				item = event.Mask
			}
			clean[redact(key)] = conceal(item, redact)
		}
		return clean
	}
	return value
}
