package chart

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

// notes are the paragraphs that features add to NOTES.txt.
type notes []string

func (n *notes) addIf(condition, text string) {
	*n = append(*n, fmt.Sprintf("{{- if %s }}\n\n%s\n{{- end }}", condition, yamlgen.Escape(text)))
}

func (n *notes) addUnless(condition, text string) { n.addIf("not ("+condition+")", text) }

// file is what Helm prints after an install.
func (n *notes) file(h helpers, from *bundle.Bundle) []byte {
	const kubectl = "  kubectl --namespace {{ .Release.Namespace }} "
	lines := []string{"Release {{ .Release.Name }} is installed in namespace {{ .Release.Namespace }}.", "", "To read the logs:", ""}
	for _, op := range from.Workloads() {
		if op.Task {
			continue
		}
		command := fmt.Sprintf("logs %s/%s --container %s", strings.ToLower(op.WorkloadKind), op.Deployment.Name, op.Container().Name)
		lines = append(lines, kubectl+yamlgen.Escape(command))
	}
	if labels := from.NamespaceLabels; len(labels) > 0 {
		command := "  kubectl label namespace {{ .Release.Namespace }}"
		for _, key := range slices.Sorted(maps.Keys(labels)) {
			command += " " + yamlgen.Escape(key+"="+labels[key])
		}
		lines = append(lines, "", "The manifests label their namespace, and a webhook or a policy may depend on that.",
			"The chart does not manage the namespace. To label it:", "", command)
	}
	return []byte(h.withDefaults() + strings.Join(append(lines, *n...), "\n") + "\n")
}
