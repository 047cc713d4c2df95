package findings

import (
	"fmt"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/runmode/internal/activity"
)

// prunedField is the finding for one of a write's Pruned paths.
func prunedField(w *activity.Step, path string) event.Finding {
	path = listIndex.ReplaceAllString(path, "[]")
	f := event.Finding{
		ID:   fmt.Sprintf("%s/%s.%s/%s", event.PrunedField, w.Object.Kind, w.Object.Group, path),
		Kind: event.PrunedField, Object: w.Object, Summary: fmt.Sprintf("the server dropped %s from a write to %s", path, w.Object),
		Evidence: []string{fmt.Sprintf("The %s succeeded, with a warning that the schema of %s has no such field.", w.Verb, w.Object.Kind)},
		Fix:      "check the field's spelling, and that the cluster's version of that kind has it.",
	}
	if w.Object == w.Owner {
		f.Fix = "add the field to the CRD, which may be older than the Go type: generate it again. Otherwise check the field's JSON name."
	}
	return f
}
