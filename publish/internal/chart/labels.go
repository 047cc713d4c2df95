package chart

import (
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
