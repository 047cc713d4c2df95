package timeline

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/logs"
	"github.com/operatorhost/operatorhost/runmode/internal/activity"
	"github.com/operatorhost/operatorhost/runmode/internal/telemetry/traces"
)

type step struct {
	*activity.Step
	operator string
}

// steps returns what the operators have recorded of the object, and notes on what they have not.
func (o object) steps() (steps []step, notes []string) {
	for _, operator := range o.operators {
		pasts, forgot := operator.History.Of(o.resource, o.ref.Name)
		if operator.Unseen != "" {
			notes = append(notes, fmt.Sprintf("Edits, and the writes of operator %q, are not shown: %s.", operator.Name, operator.Unseen))
		}
		if forgot {
			notes = append(notes, fmt.Sprintf("Operator %q has done more than the run keeps, so older edits and writes may be missing.", operator.Name))
		}
		for _, past := range pasts {
			if past.Namespace != o.ref.Namespace {
				continue
			}
			for _, s := range past.Steps {
				steps = append(steps, step{s, operator.Name})
			}
			if past.Dropped > 0 {
				notes = append(notes, fmt.Sprintf("%d edits and writes between the first and the newest are no longer kept.", past.Dropped))
			}
		}
	}
	return steps, notes
}

// stepEntries leaves out an edit that is only how one operator saw a write, or an edit that another has seen too.
func stepEntries(steps []step) (entries []control.Entry) {
	shown := map[string]bool{}
	for _, s := range steps {
		if s.Code != 0 && s.Changed {
			shown[s.Version()] = true
		}
	}
	for _, s := range steps {
		e := control.Entry{Time: s.Start, Type: control.EntryWrite, By: s.operator, Verb: s.Verb, Object: s.Object, Subresource: s.Subresource, Code: s.Code}
		diff := s.Diff()
		e.Changes, e.Text = diff.Changes, diff.Why
		if len(diff.Others) > 0 && s.Object == s.Owner {
			entries = append(entries, control.Entry{
				Time: s.Start, Type: control.EntryEdit, By: diff.Editor, Verb: "update", Object: s.Object, Changes: diff.Others,
			})
		}
		switch {
		case s.Code == 0 && s.Version() != "" && shown[s.Version()]:
			continue
		case s.Code == 0:
			e.Time, e.Type, e.By, shown[s.Version()] = s.End, control.EntryEdit, diff.Editor, true
		case s.Code == http.StatusConflict:
			e.Type, e.Text = control.EntryConflict, s.Problem
		case !s.Succeeded():
			e.Type, e.Text = control.EntryRefused, s.Problem
		case len(s.Pruned) > 0:
			e.Text = "the server dropped " + strings.Join(s.Pruned, ", ")
		}
		entries = append(entries, e)
	}
	return entries
}

const maxEvents = 500

func eventEntries(ctx context.Context, o object) (entries []control.Entry, err error) {
	about := fields.Set{"involvedObject.kind": o.ref.Kind, "involvedObject.name": o.ref.Name, "involvedObject.namespace": o.ref.Namespace}
	list, err := o.clients().Typed.CoreV1().Events(o.ref.Namespace).List(ctx, metav1.ListOptions{FieldSelector: about.String(), Limit: maxEvents})
	if err != nil {
		return nil, err
	}
	for _, e := range list.Items {
		if e.InvolvedObject.GroupVersionKind().Group != o.ref.Group {
			continue
		}
		entry := control.Entry{
			Type: control.EntryEvent, By: cmp.Or(e.ReportingController, e.Source.Component), Level: "info", Reason: e.Reason, Text: e.Message,
			Time: cmp.Or(e.LastTimestamp.Time, e.EventTime.Time, e.CreationTimestamp.Time), Count: int(e.Count),
		}
		if e.Series != nil {
			entry.Time, entry.Count = e.Series.LastObservedTime.Time, int(e.Series.Count)
		}
		// A time in whole seconds would put the Event before the writes that led to it.
		if entry.Time.Nanosecond() == 0 {
			entry.Time = entry.Time.Add(time.Second - time.Millisecond)
		}
		if entry.Count == 1 {
			entry.Count = 0
		}
		if e.Type == corev1.EventTypeWarning {
			entry.Level = "warn"
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// traceKeys are fields of a log entry that would keep its repeats apart. The trace has an entry of its own.
var traceKeys = []string{"trace_id", "span_id", "traceID", "spanID"}

// logEntries also returns the traces that the lines name.
func logEntries(journal *event.Journal, operators []string, ref event.ObjectRef) (entries []control.Entry, traceIDs map[string]bool) {
	events, _ := journal.Since(0)
	traceIDs = map[string]bool{}
	for _, e := range events {
		if e.Type != event.TypeLog || !slices.Contains(operators, e.Resource) || !strings.Contains(e.Text, ref.Name) {
			continue
		}
		line := logs.Parse(e.Text)
		if group, kind := line.Kind(); line.Object != ref.Key() || kind != "" && (kind != ref.Kind || group != ref.Group) {
			continue
		}
		traceIDs[cmp.Or(line.Field("trace_id"), line.Field("traceID"))] = true
		message, fields := line.Brief()
		text := []string{message}
		for _, f := range fields {
			if !slices.Contains(traceKeys, f.Key) {
				text = append(text, f.Key+"="+f.Value)
			}
		}
		entries = append(entries, control.Entry{Time: e.Time, Type: control.EntryLog, By: e.Resource, Level: line.Level, Text: strings.Join(text, " ")})
	}
	return entries, traceIDs
}

func traceEntries(store *traces.Store, ref event.ObjectRef, logged map[string]bool) (entries []control.Entry) {
	if store == nil {
		return nil
	}
	for _, summary := range store.List() {
		trace, _ := store.Get(summary.ID)
		about := func(span traces.Span) bool { return span.Names(ref) }
		if !logged[summary.ID] && !slices.ContainsFunc(trace.Spans, about) {
			continue
		}
		e := control.Entry{
			Time: time.UnixMicro(int64(summary.Start * 1000)), Type: control.EntryTrace, By: summary.Services[0],
			Trace: summary.ID, Text: summary.Name, Seconds: summary.Duration / 1000,
		}
		if summary.Failed {
			e.Level = "error"
		}
		entries = append(entries, e)
	}
	return entries
}
