package chart

import (
	"cmp"
	"strconv"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

// addChecksum rolls the pod when a ConfigMap or a Secret that it reads changes.
func addChecksum(w *workload, templates []*template) {
	arguments := []string{"."}
	for _, t := range templates {
		// An empty Secret is filled by someone else.
		if t.namespace == yamlgen.ReleaseNamespace && w.reads.Has(t.GetKind(), cmp.Or(t.alias, t.name)) &&
			(t.Is(manifest.ConfigMap) || len(t.SecretValues()) > 0) {
			arguments = append(arguments, strconv.Quote(t.File))
		}
	}
	if len(arguments) > 1 {
		annotations := child(w.podTemplate, "metadata", "annotations")
		annotations["operatorhost.dev/config-checksum"] = yamlgen.Expr(w.call("checksum", arguments...))
		w.more(annotations, w.values.at(valuesOf(w.op, "podAnnotations")).term)
	}
}
