package chart

import (
	"maps"
	"slices"
	"strconv"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

// labels adds Helm's labels and the user's to every object. Selectors stay as
// they are: one cannot change once it is installed.
func (b *builder) labels() {
	for _, t := range b.templates {
		metadata := child(t.fields, "metadata")
		labels := child(metadata, "labels")
		labels["app.kubernetes.io/managed-by"] = yamlgen.Expr(".Release.Service")
		// Something may select by the manifests' own value.
		if _, ok := labels["app.kubernetes.io/instance"]; !ok {
			labels["app.kubernetes.io/instance"] = yamlgen.Expr(".Release.Name | quote")
		}
		// The subchart knows neither its parent's name nor its values.
		if t.Is(manifest.CRD) {
			continue
		}
		labels["helm.sh/chart"] = yamlgen.Expr(b.include("chart", "."))
		b.more(labels, valuesOf(t.Owners[0], "labels").ref())
		if _, done := metadata["annotations"].(yamlgen.Optional); !done {
			b.more(child(metadata, "annotations"), valuesOf(t.Owners[0], "annotations").ref())
		}
	}
}

// strings is the node for a mapping of strings from the values, which is left out when empty.
func (b *builder) strings(term string) yamlgen.Optional {
	return yamlgen.Optional{If: term, Value: yamlgen.Block(b.include("strings", term) + " | trim")}
}

// more adds the strings from the values whose keys the mapping does not have.
func (b *builder) more(mapping object, term string) {
	delete(mapping, yamlgen.More)
	if len(mapping) == 0 {
		mapping[yamlgen.More] = b.strings(term)
		return
	}
	arguments := []string{term}
	for _, key := range slices.Sorted(maps.Keys(mapping)) {
		arguments = append(arguments, strconv.Quote(key))
	}
	mapping[yamlgen.More] = yamlgen.Optional{If: term, Value: yamlgen.Block(b.call("stringsExcept", arguments...) + " | trim")}
}
