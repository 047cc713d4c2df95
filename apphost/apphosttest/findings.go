package apphosttest

import (
	"context"

	"github.com/operatorhost/operatorhost/internal/event"
)

// Strict is a flag for Start. It fails the test if the run had a finding, even one that was cleared.
const Strict = "--strict"

// Finding is something that an operator was seen to do wrong.
type Finding struct {
	Operator string
	// Kind is hot-loop, crash, pruned-field, stuck-deletion, failing-reconcile, missing-right or missing-kind.
	Kind string
	// Object is as in "Widget default/a", or empty if none is known.
	Object string
	// Text has what was found, the evidence and the likely fix.
	Text string
	// Cleared says that it no longer holds.
	Cleared bool
}

// Findings returns those of the run so far.
func (h *Host) Findings() []Finding {
	h.t.Helper()
	var all []Finding
	for _, f := range h.status().Findings {
		all = append(all, Finding{Operator: f.Operator, Kind: string(f.Kind), Object: f.Object.String(), Text: f.String(), Cleared: !f.Open()})
	}
	return all
}

// logFindings is for the end of a test, passed or failed.
func (h *Host) logFindings() {
	var status event.Status
	if h.run != nil {
		// A run that has ended has failed the test, which prints all its output.
		status, _ = h.run.Status(context.Background())
	}
	for _, f := range status.Findings {
		h.t.Logf("finding: operator %q: %s", f.Operator, f)
	}
}
