// Package chart turns a bundle into a Helm chart.
//
// Every object starts as a template that renders to itself. Each feature then
// declares its values, with what the manifests say as the defaults, and puts
// references to them in place of the fields that they control.
package chart

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

const (
	// FormatAnnotation marks a Chart.yaml as ours and versions its values keys and selectors.
	FormatAnnotation = "operatorhost.dev/chart-format"
	// Format is the version that this release writes.
	Format = "1"

	version = "0.1.0"
)

//go:embed static/helpers.tpl
var helpers string

// Chart is a chart in memory.
type Chart struct {
	// Files are by slash-separated path.
	Files map[string][]byte
	// Withheld are the values that Files leave empty because they are secret.
	Withheld Values
	Warnings []string
}

// template is an object on its way to being a template.
type template struct {
	*bundle.Item
	// fields are the object's. Once they hold yamlgen nodes, they cannot be deep-copied.
	fields map[string]any
	// condition is a pipeline, without which the object is always rendered.
	condition string
}

type builder struct {
	*Chart
	name      string
	bundle    *bundle.Bundle
	templates []*template
	values    section
	notes     []string
}

// Build makes the chart. The same bundle always gives the same bytes.
func Build(name string, from *bundle.Bundle) (*Chart, error) {
	items, err := from.Items(yamlgen.ReleaseNamespace)
	if err != nil {
		return nil, err
	}
	b := &builder{Chart: &Chart{Files: map[string][]byte{}, Withheld: Values{}}, name: name, bundle: from}
	for _, item := range items {
		b.templates = append(b.templates, &template{Item: item, fields: item.Object.Object})
	}
	// Order matters: a feature cannot read a field that an earlier one has made a template.
	for _, feature := range []func(){b.workloads, b.secrets, b.accounts, b.rbac, b.labels, b.crds} {
		feature()
	}
	b.write()
	return b.Chart, nil
}

func (b *builder) write() {
	for _, t := range b.templates {
		folder := "templates/" + t.Owners[0].Name + "/"
		if t.Is(manifest.CRD) {
			folder = crdFolder + "templates/"
		}
		b.Files[folder+t.File] = yamlgen.Template(t.fields, t.condition)
	}
	b.Files["Chart.yaml"] = yamlgen.Plain(b.metadata())
	b.Files["values.yaml"] = yamlgen.Plain(b.values.fields())
	b.Files["templates/_helpers.tpl"] = []byte(strings.ReplaceAll(helpers, "CHART", b.name))
	b.Files["templates/NOTES.txt"] = b.notesFile()
	b.Files[".helmignore"] = []byte(".apphost-output\n.DS_Store\n")
}

func (b *builder) metadata() yamlgen.Fields {
	var names []string
	for _, op := range b.bundle.Operators {
		names = append(names, op.Name)
	}
	fields := yamlgen.Fields{
		{Key: "apiVersion", Value: "v2"},
		{Key: "name", Value: b.name},
		{Key: "description", Value: "Installs " + strings.Join(names, ", ")},
		{Key: "type", Value: "application"},
		{Key: "version", Value: version},
		{Key: "annotations", Value: map[string]any{FormatAnnotation: Format}},
	}
	if b.hasCRDs() {
		fields = append(fields, yamlgen.Field{Key: "dependencies", Value: []any{
			map[string]any{"name": crdChart, "version": version, "condition": crdChart + ".enabled"},
		}})
	}
	return fields
}

// include calls one of the helpers.
func (b *builder) include(helper, argument string) string {
	return fmt.Sprintf("include %q %s", b.name+"."+helper, argument)
}

// labels adds Helm's labels to every object. Pod templates and selectors stay
// as they are: a selector cannot change once it is installed.
func (b *builder) labels() {
	for _, t := range b.templates {
		labels := child(t.fields, "metadata", "labels")
		labels["app.kubernetes.io/managed-by"] = yamlgen.Expr(".Release.Service")
		// Something may select by the manifests' own value.
		if _, ok := labels["app.kubernetes.io/instance"]; !ok {
			labels["app.kubernetes.io/instance"] = yamlgen.Expr(".Release.Name | quote")
		}
		// The subchart does not know its parent's name.
		if !t.Is(manifest.CRD) {
			labels["helm.sh/chart"] = yamlgen.Expr(b.include("chart", "."))
		}
	}
}

// child returns the mapping at path, and makes it if need be.
func child(mapping map[string]any, path ...string) map[string]any {
	for _, key := range path {
		next, ok := mapping[key].(map[string]any)
		if !ok {
			next = map[string]any{}
			mapping[key] = next
		}
		mapping = next
	}
	return mapping
}

// anyOf joins conditions that are each a single term.
func anyOf(terms []string) string {
	if len(terms) == 1 {
		return terms[0]
	}
	return "or " + strings.Join(terms, " ")
}
