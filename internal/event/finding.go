package event

import (
	"slices"
	"strings"
	"time"
)

// FindingKind says what sort of mistake a finding is.
type FindingKind string

// The kinds. docs/findings.md says when each is raised and cleared.
const (
	HotLoop FindingKind = "hot-loop"
	// Crash is the end of an operator's process, or a panic that it recovered from.
	Crash            FindingKind = "crash"
	PrunedField      FindingKind = "pruned-field"
	StuckDeletion    FindingKind = "stuck-deletion"
	FailingReconcile FindingKind = "failing-reconcile"
	MissingRight     FindingKind = "missing-right"
	MissingKind      FindingKind = "missing-kind"
)

// maxCleared is how many cleared findings a status keeps.
const maxCleared = 100

// Finding is something that an operator was seen to do wrong.
type Finding struct {
	// ID is the same whenever the same cause is seen again.
	ID       string      `json:"id"`
	Operator string      `json:"operator"`
	Kind     FindingKind `json:"kind"`
	// Object is the first that showed the cause. It is zero if no object is known.
	Object ObjectRef `json:"object,omitzero"`
	// Summary is one line, and each line of Evidence is one thing that was seen. Fix is what is likely to mend it.
	Summary  string   `json:"summary"`
	Evidence []string `json:"evidence"`
	Fix      string   `json:"fix"`
	// Denial is set for a MissingRight. Refused says that the API server refused the request, which the run would otherwise only have judged.
	Denial  *Denial `json:"denial,omitempty"`
	Refused bool    `json:"refused,omitempty"`

	// The journal sets the rest. Times counts how often the finding was raised, First and Since are
	// the first and the last of those times, and Cleared is zero while the finding holds.
	Times   int       `json:"times"`
	First   time.Time `json:"first"`
	Since   time.Time `json:"since"`
	Cleared time.Time `json:"cleared,omitzero"`
}

// Open reports whether the finding still holds.
func (f Finding) Open() bool { return f.Cleared.IsZero() }

// String is the finding as the terminal shows it.
func (f Finding) String() string {
	lines := slices.Concat([]string{f.Summary}, f.Evidence, []string{"Likely fix: " + f.Fix})
	return strings.ReplaceAll(strings.Join(lines, "\n"), "\n", "\n    ")
}

// ObjectRef names an object in a cluster.
type ObjectRef struct {
	Group     string `json:"group"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// Key is namespace/name, or the name of an object that has no namespace.
func (r ObjectRef) Key() string { return strings.TrimPrefix(r.Namespace+"/"+r.Name, "/") }

func (r ObjectRef) String() string { return strings.TrimSpace(r.Kind + " " + r.Key()) }

// Denial is a request that an operator's roles do not allow.
type Denial struct {
	Operator  string `json:"operator"`
	Verb      string `json:"verb"`
	Group     string `json:"group"`
	Resource  string `json:"resource"`
	Namespace string `json:"namespace"`
	Purpose   string `json:"purpose"`
	// Marker is the kubebuilder marker that would allow the request.
	Marker string `json:"marker"`
}

func (f Finding) masked(secrets *Secrets) *Finding {
	f.Summary, f.Fix = secrets.Mask(f.Summary), secrets.Mask(f.Fix)
	f.Evidence = append([]string{}, f.Evidence...)
	for i, line := range f.Evidence {
		f.Evidence[i] = secrets.Mask(line)
	}
	if f.Denial != nil {
		// A path that is no resource's may hold anything.
		denial := *f.Denial
		denial.Marker = secrets.Mask(denial.Marker)
		if strings.HasPrefix(denial.Resource, "/") {
			denial.Resource = secrets.Mask(denial.Resource)
		}
		f.Denial = &denial
	}
	return &f
}

// dated returns an event's finding with its times, which go on from those in the status.
func (s Status) dated(e Event) *Finding {
	f := *e.Finding
	f.Times, f.First, f.Since, f.Cleared = 0, e.Time, e.Time, time.Time{}
	if i := slices.IndexFunc(s.Findings, f.sameAs); i >= 0 {
		f.Times, f.First, f.Since = s.Findings[i].Times, s.Findings[i].First, s.Findings[i].Since
	}
	if e.Type == TypeFindingCleared {
		f.Cleared = e.Time
	} else {
		f.Times, f.Since = f.Times+1, e.Time
	}
	return &f
}

func (f Finding) sameAs(other Finding) bool { return f.Operator == other.Operator && f.ID == other.ID }

// withFinding keeps the findings in the order of their last change.
func withFinding(all []Finding, changed Finding) []Finding {
	all = append(slices.DeleteFunc(slices.Clone(all), changed.sameAs), changed)
	cleared := 0
	for i, f := range slices.Backward(all) {
		if !f.Open() {
			cleared++
		}
		if cleared > maxCleared {
			return slices.Delete(all, i, i+1)
		}
	}
	return all
}

func denialsOf(findings []Finding) []Denial {
	denials := []Denial{}
	for _, f := range findings {
		if f.Open() && f.Refused {
			denials = append(denials, *f.Denial)
		}
	}
	return denials
}
