package chart

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kinds "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

type (
	object = map[string]any
	list   = []any
)

// template is an object on its way to being a template.
type template struct {
	*bundle.Item
	// fields are the object's. Once they hold yamlgen nodes, they cannot be deep-copied.
	fields object
	// name and namespace stay readable when their fields have become nodes.
	name, namespace string
	// alias is the name by which pods refer to it, if values decide that.
	alias string
	// condition is a pipeline, without which the object is always rendered.
	condition string
	// namespaces is a pipeline. With one, the object is rendered for each $namespace in it.
	namespaces string
	// preamble comes before the object.
	preamble string
	// podPatch is the term of the value that is merged into its pod, if it has one.
	podPatch string
	// added marks an object that the chart brings, and the manifests do not have.
	added bool
}

func newTemplate(item *bundle.Item) *template {
	return &template{Item: item, fields: item.Object.Object, name: item.GetName(), namespace: item.GetNamespace()}
}

// require adds to the template's condition.
func (t *template) require(condition string) {
	if t.condition != "" {
		condition = yamlgen.Join("and", t.condition, condition)
	}
	t.condition = condition
}

// path has no folder for the operator, which a .gitignore that names its program would match.
func (t *template) path() string {
	if t.Is(manifest.CRD) {
		return crdFolder + "templates/" + t.File
	}
	return "templates/" + t.File
}

func (t *template) text(h helpers) []byte {
	preamble := t.preamble
	if !t.Is(manifest.CRD) {
		preamble = h.withDefaults() + preamble
	}
	switch {
	case t.podPatch != "":
		helper := strings.TrimSuffix(t.File, ".yaml")
		return fmt.Appendf(nil, "%s%s{{- %s }}\n", preamble, h.define(helper, yamlgen.Template(t.fields, t.condition)),
			h.call("patchPod", "("+h.include(helper, ".")+")", t.podPatch))
	case t.namespaces != "":
		return fmt.Appendf(nil, "%s{{- if %s }}\n{{- range $namespace := %s }}\n{{- with $ }}\n---\n%s{{- end }}\n{{- end }}\n{{- end }}\n",
			preamble, t.condition, t.namespaces, yamlgen.Template(t.fields, ""))
	}
	return append([]byte(preamble), yamlgen.Template(t.fields, t.condition)...)
}

// templateSet has a chart's templates, in the order in which they were made.
type templateSet struct {
	templates []*template
	byName    map[identity]*template
	fileNames bundle.FileNames
}

// owned returns the templates that the operator is the first to bring, of any of the kinds or of all.
func (s *templateSet) owned(op *bundle.Operator, of ...kinds.GroupKind) []*template {
	var found []*template
	for _, t := range s.templates {
		if t.Owners[0] == op && (len(of) == 0 || t.Is(of...)) {
			found = append(found, t)
		}
	}
	return found
}

// identity is an object's, as the manifests or the chart named it.
type identity struct{ kind, namespace, name string }

// anywhere is the namespace under which templateSet.byName also has every object.
const anywhere = "*"

func (s *templateSet) keep(t *template) {
	s.templates = append(s.templates, t)
	for _, namespace := range []string{t.namespace, anywhere} {
		s.byName[identity{t.GetKind(), namespace, t.name}] = t
	}
}

// find returns the template of that kind and name, or nil.
func (s *templateSet) find(kind, namespace, name string) *template {
	return s.byName[identity{kind, namespace, name}]
}

// add makes a template for an object, in the release's namespace, that the manifests do not have.
func (s *templateSet) add(op *bundle.Operator, apiVersion, kind, name, condition string, fields object) *template {
	fields["apiVersion"], fields["kind"] = apiVersion, kind
	metadata := child(fields, "metadata")
	metadata["name"] = name
	if !strings.HasPrefix(kind, "Cluster") && metadata["namespace"] == nil {
		metadata["namespace"] = yamlgen.ReleaseNamespace
	}
	t := newTemplate(&bundle.Item{
		Object: &manifest.Object{Unstructured: unstructured.Unstructured{Object: fields}, Source: "the chart"},
		Owners: []*bundle.Operator{op}, File: s.fileNames.Take(kind, name),
	})
	t.condition, t.added = condition, true
	s.keep(t)
	return t
}

// freeName returns stem-suffix, or a name like it, that is valid even for a Service and that no object of the kind has.
func (s *templateSet) freeName(kind, stem, suffix string) string {
	name := stem + "-" + suffix
	if name[0] >= '0' && name[0] <= '9' {
		name = suffix + "-" + stem
	}
	for len(name) > 63 || s.find(kind, anywhere, name) != nil {
		sum := sha256.Sum256([]byte(name))
		name = fmt.Sprintf("%s-%x", strings.TrimRight(name[:min(len(name), 54)], "-."), sum[:4])
	}
	return name
}

// child returns the mapping at path, and makes it if need be.
func child(mapping object, path ...string) object {
	for _, key := range path {
		next, ok := mapping[key].(object)
		if !ok {
			next = object{}
			mapping[key] = next
		}
		mapping = next
	}
	return mapping
}

// textAt returns the string at path, or an empty one.
func textAt(mapping object, path ...string) string {
	text, _, _ := unstructured.NestedString(mapping, path...)
	return text
}

// textsAt returns the strings in a list.
func textsAt(mapping object, key string) []string {
	var texts []string
	items, _ := mapping[key].(list)
	for _, item := range items {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// mapsAt returns the mappings in a list.
func mapsAt(mapping object, key string) []object { return manifest.Maps(mapping, key, "*") }

func containersOf(pod object) []object { return mapsAt(pod, "containers") }

// extend appends to a list, and makes it if need be.
func extend(holder object, key string, items ...any) {
	own, _ := holder[key].(list)
	holder[key] = append(own, items...)
}

func anyOf(pipelines ...string) string { return yamlgen.Join("or", pipelines...) }

// isSet tells null from zero.
func isSet(term string) string { return `not (kindIs "invalid" ` + term + ")" }
