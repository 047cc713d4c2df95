// Package verdict is the result of verify, as "verify --json" prints it and as a JUnit file.
package verdict

import (
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/event"
)

// Version is that of a report's JSON form. See docs/compatibility.md.
const Version = 1

// Outcome is what came of a case, or of all.
type Outcome string

// The outcomes. A report has one of the first three.
const (
	Passed Outcome = "passed"
	Failed Outcome = "failed"
	// Inconclusive was tried, and shows nothing either way.
	Inconclusive Outcome = "inconclusive"
	// Skipped is a case whose fault could not be injected, and Untried one that was never begun.
	Skipped Outcome = "skipped"
	Untried Outcome = "untried"
)

// Report is one verify. Secrets are masked in it.
type Report struct {
	Version int     `json:"version"`
	Outcome Outcome `json:"outcome"`
	// Reasons say what is inconclusive, apart from single cases.
	Reasons []string `json:"reasons"`
	Seconds float64  `json:"seconds"`
	Seeds   []string `json:"seeds"`
	// Masked has the objects and fields that differ between undisturbed runs, and so were not compared.
	Masked []string `json:"masked"`
	// Notes say what else was left out.
	Notes []string `json:"notes"`
	Cases []Case   `json:"cases"`
}

// Case is one fault of one scenario.
type Case struct {
	// ID is what --case takes. It is the same in every verify of the same operator and seeds.
	ID       string  `json:"id"`
	Scenario string  `json:"scenario"`
	Fault    string  `json:"fault"`
	Outcome  Outcome `json:"outcome"`
	// Reason says why it has not passed.
	Reason      string          `json:"reason,omitempty"`
	Seconds     float64         `json:"seconds"`
	Differences []Difference    `json:"differences,omitempty"`
	Findings    []event.Finding `json:"findings,omitempty"`
	// Advice is worth a look, and fails nothing.
	Advice []string `json:"advice,omitempty"`
	// SameAs names an earlier case that has failed with the same differences.
	SameAs    string             `json:"sameAs,omitempty"`
	Timelines []control.Timeline `json:"timelines,omitempty"`
	// Replay is a command for a shell.
	Replay string `json:"replay,omitempty"`
}

// What is the way in which an object differs.
type What string

// The ways.
const (
	Changed  What = "changed"
	Missing  What = "missing"
	Extra    What = "extra"
	Replaced What = "replaced"
	// Stuck is being deleted, and does not go.
	Stuck What = "stuck"
	// Restless keeps changing.
	Restless What = "restless"
	// Invalid does not validate or convert after an upgrade.
	Invalid What = "invalid"
	// Breaking is a CRD whose new schema harms old objects.
	Breaking What = "breaking"
)

// Difference is one thing that is not as it should be. An asterisk in the object's name stands for a random part.
type Difference struct {
	Object event.ObjectRef `json:"object"`
	What   What            `json:"what"`
	// Change is set for Changed. It leads from what was expected to what was found.
	control.Change `json:"change,omitzero"`
	Detail         string `json:"detail,omitempty"`
}

func (d Difference) String() string {
	if d.What == Changed {
		return d.Object.String() + ": " + d.Change.String()
	}
	return strings.TrimSuffix(d.Object.String()+" is "+string(d.What)+": "+d.Detail, ": ")
}

// With returns the cases that have an outcome.
func (r *Report) With(outcome Outcome) []Case {
	return slices.DeleteFunc(slices.Clone(r.Cases), func(c Case) bool { return c.Outcome != outcome })
}

// Scenarios returns the names of those that have a case, in order.
func (r *Report) Scenarios() (names []string) {
	for _, c := range r.Cases {
		if !slices.Contains(names, c.Scenario) {
			names = append(names, c.Scenario)
		}
	}
	return names
}

// Count is the number of a scenario's cases that have one of the outcomes.
func (r *Report) Count(scenario string, outcomes ...Outcome) (count int) {
	for _, c := range r.Cases {
		if c.Scenario == scenario && slices.Contains(outcomes, c.Outcome) {
			count++
		}
	}
	return count
}
