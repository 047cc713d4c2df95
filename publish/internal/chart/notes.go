package chart

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

func (b *builder) noteUnless(condition, text string) {
	b.notes = append(b.notes, fmt.Sprintf("{{- if not (%s) }}\n\n%s\n{{- end }}", condition, yamlgen.Escape(text)))
}

// notesFile is what Helm prints after an install.
func (b *builder) notesFile() []byte {
	const kubectl = "  kubectl --namespace {{ .Release.Namespace }} "
	lines := []string{"Release {{ .Release.Name }} is installed in namespace {{ .Release.Namespace }}.", "", "To read the logs:", ""}
	for _, op := range b.bundle.Workloads() {
		if op.Task {
			continue
		}
		command := fmt.Sprintf("logs %s/%s --container %s", strings.ToLower(op.WorkloadKind), op.Deployment.Name, op.Container().Name)
		lines = append(lines, kubectl+yamlgen.Escape(command))
	}
	if labels := b.bundle.NamespaceLabels; len(labels) > 0 {
		command := "  kubectl label namespace {{ .Release.Namespace }}"
		for _, key := range slices.Sorted(maps.Keys(labels)) {
			command += " " + yamlgen.Escape(key+"="+labels[key])
		}
		lines = append(lines, "", "The manifests label their namespace, and a webhook or a policy may depend on that.",
			"The chart does not manage the namespace. To label it:", "", command)
	}
	return []byte(b.withDefaults() + strings.Join(append(lines, b.notes...), "\n") + "\n")
}
