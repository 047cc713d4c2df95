package objects

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/operatorhost/operatorhost/internal/event"
)

const maxListed = 500

// Summary is a custom resource in a list. Times are in milliseconds since 1970.
type Summary struct {
	Kind       string      `json:"kind"`
	Namespace  string      `json:"namespace"`
	Name       string      `json:"name"`
	Created    int64       `json:"created"`
	Deleting   bool        `json:"deleting"`
	Finalizers []string    `json:"finalizers"`
	Conditions []Condition `json:"conditions"`
}

// Condition is an entry of status.conditions.
type Condition struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	Since   string `json:"since"`
	// Stale says that it describes an earlier generation.
	Stale bool `json:"stale"`
}

func summarize(o *unstructured.Unstructured) Summary {
	s := Summary{
		Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: o.GetName(), Created: o.GetCreationTimestamp().UnixMilli(),
		Deleting: o.GetDeletionTimestamp() != nil, Finalizers: append([]string{}, o.GetFinalizers()...), Conditions: []Condition{},
	}
	conditions, _, _ := unstructured.NestedSlice(o.Object, "status", "conditions")
	for _, item := range conditions {
		if fields, ok := item.(map[string]any); ok {
			text := func(key string) string { value, _ := fields[key].(string); return value }
			observed, _ := fields["observedGeneration"].(int64)
			s.Conditions = append(s.Conditions, Condition{
				text("type"), text("status"), text("reason"), text("message"), text("lastTransitionTime"), observed > 0 && observed < o.GetGeneration(),
			})
		}
	}
	return s
}

// List returns the first objects of a CRD in all namespaces, and whether there are more.
func (c *Cluster) List(ctx context.Context, crd CRD) (items []Summary, more bool, err error) {
	list, err := c.objects.Resource(crd.resource).List(ctx, metav1.ListOptions{Limit: maxListed})
	if err != nil {
		return nil, false, fmt.Errorf("listing %s: %w", crd.Name, err)
	}
	for i := range list.Items {
		items = append(items, summarize(&list.Items[i]))
	}
	return items, list.GetContinue() != "", nil
}

// Get reads one custom resource.
func (c *Cluster) Get(ctx context.Context, crdName, namespace, name string) (*unstructured.Unstructured, error) {
	crd, err := c.CRD(ctx, crdName)
	if err != nil {
		return nil, err
	}
	return c.objects.Resource(crd.resource).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
}

// Detail is a custom resource on its own page. Note says why events are missing.
type Detail struct {
	Summary
	YAML   string  `json:"yaml"`
	Events []Event `json:"events"`
	Note   string  `json:"note,omitempty"`
}

// Event is something that was reported about an object.
type Event struct {
	Type    string `json:"type"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	Count   int32  `json:"count"`
	Time    int64  `json:"time"`
}

// Describe redacts the object before it becomes YAML, which folds and quotes text beyond recognition.
func (c *Cluster) Describe(ctx context.Context, o *unstructured.Unstructured, redact func(string) string) (Detail, error) {
	shown := o.DeepCopy()
	shown.SetManagedFields(nil)
	unstructured.RemoveNestedField(shown.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	text, err := yaml.Marshal(conceal(shown.Object, redact))
	if err != nil {
		return Detail{}, err
	}
	detail := Detail{Summary: summarize(o), YAML: string(text), Events: []Event{}}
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
