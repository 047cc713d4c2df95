package about

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/internal/wire"
)

// Kind is one version of a CRD.
type Kind struct {
	schema.GroupVersionKind
	// CRD is the CRD's name.
	CRD string
	// Description is the first paragraph of the schema's.
	Description     string
	Served, Storage bool
}

// Kinds returns those that the CRDs among objects define.
func Kinds(objects []*manifest.Object) (kinds []Kind) {
	for _, crd := range manifest.Select(objects, manifest.CRD) {
		for _, version := range manifest.Maps(crd.Object, "spec", "versions", "*") {
			k := Kind{CRD: crd.GetName(), Served: version["served"] == true, Storage: version["storage"] == true}
			k.Group, _, _ = unstructured.NestedString(crd.Object, "spec", "group")
			k.Kind, _, _ = unstructured.NestedString(crd.Object, "spec", "names", "kind")
			k.Version, _ = version["name"].(string)
			description, _, _ := unstructured.NestedString(version, "schema", "openAPIV3Schema", "description")
			paragraph, _, _ := strings.Cut(description, "\n\n")
			k.Description = strings.Join(strings.Fields(paragraph), " ")
			kinds = append(kinds, k)
		}
	}
	return kinds
}

// Examples returns the first instance of each served kind among the project's samples and the operator's seeds.
// A file that does not parse is not an example, and neither is an object that only a run can fill in.
func Examples(op *model.Operator, kinds []Kind) []map[string]any {
	wanted := slices.DeleteFunc(slices.Clone(kinds), func(k Kind) bool { return !k.Served })
	examples := []map[string]any{}
	for _, path := range project.SampleFiles(op) {
		text, _ := manifest.ReadFile(path)
		objects, _ := manifest.Parse(text, path)
		for _, o := range objects {
			i := slices.IndexFunc(wanted, func(k Kind) bool { return k.GroupVersionKind == o.GroupVersionKind() })
			if text, err := json.Marshal(o.Object); i >= 0 && err == nil && !wire.HasPlaceholder(string(text)) {
				examples = append(examples, o.Object)
				wanted = slices.Delete(wanted, i, i+1)
			}
		}
	}
	return examples
}

// glob takes no character of dir for part of the pattern.
func glob(dir, pattern string) []string {
	matches, _ := fs.Glob(os.DirFS(dir), pattern)
	for i, match := range matches {
		matches[i] = filepath.Join(dir, match)
	}
	return matches
}

// OldestKubernetes returns the oldest version that has what the objects use, of the few things that it knows.
func OldestKubernetes(objects []*manifest.Object) string {
	// A chart's disruption budget needs policy/v1.
	oldest := "1.21.0"
	for _, o := range objects {
		if strings.HasPrefix(o.GetKind(), "ValidatingAdmissionPolicy") && o.GroupVersionKind().Version == "v1" {
			oldest = max(oldest, "1.30.0")
		}
		if text, _ := json.Marshal(o.Object); o.Is(manifest.CRD) && strings.Contains(string(text), `"x-kubernetes-validations"`) {
			oldest = max(oldest, "1.25.0")
		}
	}
	return oldest
}
