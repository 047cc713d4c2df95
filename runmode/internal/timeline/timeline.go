// Package timeline puts together all that a run knows of one object: the
// operators' activity, their log lines and traces, and the cluster's Events.
package timeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/runmode/internal/activity"
	"github.com/operatorhost/operatorhost/runmode/internal/telemetry/traces"
)

// Operator is one that has been installed.
type Operator struct {
	Name    string
	Clients *kube.Clients
	CRDs    []*kube.CRD
	History *activity.History
	// Unseen says why its requests are not seen. It is empty if they are.
	Unseen string
}

// Sources is where a timeline comes from.
type Sources struct {
	Operators []Operator
	Journal   *event.Journal
	// Traces is nil in a run that collects none.
	Traces *traces.Store
}

// Read returns an object's timeline.
func (s Sources) Read(ctx context.Context, q control.Query) (control.Timeline, error) {
	o, err := find(ctx, s.Operators, q)
	if err != nil {
		return control.Timeline{}, err
	}
	t := control.Timeline{Object: o.ref, Deleted: !o.exists, Findings: []event.Finding{}, Entries: []control.Entry{}, Notes: []string{}}
	status, _ := s.Journal.Status()
	var names []string
	for _, operator := range o.operators {
		names = append(names, operator.Name)
	}
	steps, notes := o.steps()
	t.Notes = append(t.Notes, notes...)
	for _, f := range status.Findings {
		written := slices.ContainsFunc(steps, func(s step) bool { return s.Object == f.Object })
		if slices.Contains(names, f.Operator) && (f.Object == o.ref || written) {
			t.Findings = append(t.Findings, f)
		}
	}
	events, err := eventEntries(ctx, o)
	if err != nil {
		t.Notes = append(t.Notes, "Its Events cannot be read: "+err.Error())
	}
	lines, traceIDs := logEntries(s.Journal, names, o.ref)
	if len(lines) > maxLines {
		t.Notes = append(t.Notes, fmt.Sprintf("Only the last %d log entries are shown.", maxLines))
		lines = lines[len(lines)-maxLines:]
	}
	t.Entries = append(t.Entries, slices.Concat(stepEntries(steps), events, lines, traceEntries(s.Traces, o.ref, traceIDs))...)
	slices.SortStableFunc(t.Entries, func(a, b control.Entry) int { return a.Time.Compare(b.Time) })
	t.Entries = fold(t.Entries)
	for i := range t.Entries {
		shorten(&t.Entries[i], &s.Journal.Secrets)
	}
	for i, note := range t.Notes {
		t.Notes[i] = s.Journal.Secrets.Mask(note)
	}
	return t, nil
}

const (
	maxLines   = 300
	maxChanges = 50
	maxValue   = 200
	maxText    = 2000
	// foldWindow is how many kinds of entry a reconcile that repeats itself may have.
	foldWindow = 6
)

// fold counts as one the entries of a reconcile that repeats itself. An edit begins anew.
func fold(entries []control.Entry) []control.Entry {
	folded := []control.Entry{}
	for _, e := range entries {
		for i := len(folded) - 1; i >= max(len(folded)-foldWindow, 0) && folded[i].Type != control.EntryEdit; i-- {
			if alike(folded[i], e) {
				e.Count = cmp.Or(e.Count, 1) + cmp.Or(folded[i].Count, 1)
				folded = slices.Delete(folded, i, i+1)
				break
			}
		}
		folded = append(folded, e)
	}
	return folded
}

// alike keeps writes apart if their diffs differ at all, since each of those is news.
func alike(a, b control.Entry) bool {
	same := a.Type == b.Type && a.By == b.By && a.Verb == b.Verb && a.Object == b.Object && a.Subresource == b.Subresource
	return same && a.Level == b.Level && a.Reason == b.Reason && a.Text == b.Text && slices.Equal(a.Changes, b.Changes)
}

func shorten(e *control.Entry, secrets *event.Secrets) {
	if more := len(e.Changes) - maxChanges; more > 0 {
		e.Changes, e.Text = e.Changes[:maxChanges], fmt.Sprintf("%d more fields are left out", more)
	}
	e.Text, e.Reason = secrets.Clip(e.Text, maxText), secrets.Mask(e.Reason)
	for i, c := range e.Changes {
		e.Changes[i] = control.Change{Path: secrets.Mask(c.Path), From: secrets.Clip(c.From, maxValue), To: secrets.Clip(c.To, maxValue)}
	}
}
