// Package diff shows what an upgrade would do to an object.
package diff

import (
	"fmt"
	"maps"

	"github.com/pmezard/go-difflib/difflib"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

type object = unstructured.Unstructured

// unified returns a unified diff, which is empty if nothing differs. Either object
// may be nil. A Secret's values are masked.
func unified(name string, before, after *object) (string, error) {
	before, after = clean(before), clean(after)
	if isSecret(before) || isSecret(after) {
		mask(before, after)
	}
	var lines [2][]string
	for i, o := range []*object{before, after} {
		if o.Object == nil {
			continue
		}
		text, err := yaml.Marshal(o.Object)
		if err != nil {
			return "", fmt.Errorf("%s: %w", name, err)
		}
		lines[i] = difflib.SplitLines(string(text[:len(text)-1]))
	}
	return difflib.GetUnifiedDiffString(difflib.UnifiedDiff{
		A: lines[0], B: lines[1], FromFile: "cluster: " + name, ToFile: "deploy: " + name, Context: 3,
	})
}

func clean(o *object) *object {
	if o == nil {
		return &object{}
	}
	o = o.DeepCopy()
	delete(o.Object, "status")
	for _, field := range []string{"managedFields", "resourceVersion", "generation", "uid", "creationTimestamp"} {
		unstructured.RemoveNestedField(o.Object, "metadata", field)
	}
	// It repeats the object, a Secret's values included.
	unstructured.RemoveNestedField(o.Object, "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")
	return o
}

func isSecret(o *object) bool { return o.GroupVersionKind().GroupKind() == manifest.Secret }

// mask shows which values change, and nothing else of them.
func mask(before, after *object) {
	for _, field := range []string{"data", "stringData"} {
		old, _ := before.Object[field].(map[string]any)
		next, _ := after.Object[field].(map[string]any)
		was := maps.Clone(old)
		for key := range old {
			old[key] = "(masked)"
		}
		for key, value := range next {
			next[key] = "(masked)"
			if earlier, had := was[key]; had && fmt.Sprint(earlier) != fmt.Sprint(value) {
				next[key] = "(masked, changed)"
			}
		}
	}
}
