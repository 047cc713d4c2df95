package chart

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

// followRelease is for a default that refers to the release's namespace, which values.yaml cannot do. It returns the default
// spelled with a fixed namespace, and a term that puts the release's in its place wherever the user has left that field alone.
func followRelease(value any, term, fixed string) (plain any, follows string) {
	fields := namespaceFields(value)
	if len(fields) == 0 {
		return value, term
	}
	pipeline := "toJson (list " + term + ")"
	for _, field := range fields {
		pipeline += fmt.Sprintf(" | replace %q %s", strings.ReplaceAll(field, yamlgen.ReleaseNamespace, fixed), literal(field))
	}
	return spell(value, fixed), "(" + pipeline + " | fromJsonArray | first)"
}

// namespaceFields returns, as JSON, the innermost fields that hold the release's namespace.
func namespaceFields(value any) (fields []string) {
	switch value := value.(type) {
	case list:
		for _, item := range value {
			fields = append(fields, namespaceFields(item)...)
		}
	case object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			inner := namespaceFields(value[key])
			switch {
			case len(inner) > 0 || !strings.Contains(fmt.Sprint(value[key]), yamlgen.ReleaseNamespace):
				fields = append(fields, inner...)
			case key == "values":
				// Only its key tells a selector's term from one about another label.
				fields = append(fields, asJSON(value))
			default:
				fields = append(fields, asJSON(key)+":"+asJSON(value[key]))
			}
		}
	}
	return fields
}

// asJSON is what Helm's toJson gives, but leaves the placeholder of the namespace as it is.
func asJSON(value any) string {
	text, _ := json.Marshal(value)
	placeholder, _ := json.Marshal(yamlgen.ReleaseNamespace)
	return strings.ReplaceAll(string(text), strings.Trim(string(placeholder), `"`), yamlgen.ReleaseNamespace)
}

// spell returns a copy with a namespace in place of the release's.
func spell(value any, namespace string) any {
	switch value := value.(type) {
	case string:
		return strings.ReplaceAll(value, yamlgen.ReleaseNamespace, namespace)
	case list:
		items := make(list, len(value))
		for i, item := range value {
			items[i] = spell(item, namespace)
		}
		return items
	case object:
		fields := object{}
		for key, field := range value {
			fields[key] = spell(field, namespace)
		}
		return fields
	}
	return value
}
