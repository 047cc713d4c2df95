package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/verdict"
)

const (
	// minRuns is how many undisturbed runs must agree before a difference from them counts.
	minRuns = 5
	// maxTimelines bounds those of one case.
	maxTimelines = 3
)

// attempt is a trial that has ended.
type attempt struct {
	result
	err       error
	timelines []control.Timeline
}

// attempt runs one trial on a stage that has been reset.
func (s *stage) attempt(ctx context.Context, c testCase, timeout time.Duration, repeat bool) (a attempt) {
	t := &trial{stage: s, timeout: timeout, repeat: repeat, seeds: s.seeds}
	began := time.Now()
	a.result, a.err = c.try(ctx, t)
	if failed, ok := errors.AsType[failure](a.err); ok {
		a.result, a.err = failed.result, nil
	}
	if a.err == nil && a.problem != "" {
		a.err = outOfReach(t, nil)
	}
	if a.findings == nil {
		a.findings = slices.DeleteFunc(openFindings(t.Operators), func(f event.Finding) bool { return slices.Contains(s.reference.findings, f.ID) })
	}
	if _, skipped := errors.AsType[skip](a.err); !skipped && (a.problem != "" || a.err != nil) {
		a.timelines = timelines(ctx, t, a.result, began)
	}
	return a
}

// timelines are those of the seeds that the result names, or else of the first.
func timelines(ctx context.Context, t *trial, r result, since time.Time) (all []control.Timeline) {
	named := func(ref event.ObjectRef) bool {
		return slices.ContainsFunc(r.differences, func(d verdict.Difference) bool { return d.Object == ref }) ||
			slices.ContainsFunc(r.findings, func(f event.Finding) bool { return f.Object == ref })
	}
	seeds := slices.DeleteFunc(reconciled(t.seeds), func(s seed) bool { return !named(s.ref()) })
	if len(seeds) == 0 {
		seeds = reconciled(t.seeds)
	}
	for _, s := range seeds[:min(len(seeds), maxTimelines)] {
		query := control.Query{Kind: s.resource.GroupResource().String(), Namespace: s.GetNamespace(), Name: s.GetName(), Operator: s.operator.Name}
		timeline, err := t.Timeline(ctx, query)
		if err != nil {
			timeline = control.Timeline{Object: s.ref(), Entries: []control.Entry{}, Notes: []string{"Its timeline cannot be read: " + err.Error()}}
		}
		timeline.Findings = []event.Finding{}
		timeline.Entries = slices.DeleteFunc(timeline.Entries, func(e control.Entry) bool { return e.Time.Before(since) && e.Type == control.EntryLog })
		if at := s.operator.Faults.Seen().Fired; !at.IsZero() {
			timeline.Entries = append(timeline.Entries, control.Entry{Time: at, Type: control.EntryFault, Text: "the fault is injected"})
			slices.SortStableFunc(timeline.Entries, func(a, b control.Entry) int { return a.Time.Compare(b.Time) })
		}
		all = append(all, timeline)
	}
	return all
}

// restartMends reports whether new processes put right what a trial has found, as a timer would that fires late.
func (s *stage) restartMends(ctx context.Context, r result) bool {
	return r.recheck != nil && s.restartAll(ctx) == nil && r.recheck(ctx, min(s.settle, 10*quietTime)+s.reference.gap)
}

func (s *stage) restartAll(ctx context.Context) error {
	for _, o := range s.Operators {
		if err := s.Restart(ctx, o.Name, true); err != nil {
			return err
		}
	}
	return nil
}

// addRuns makes undisturbed runs, so that what differs by chance, or with the time of day, is masked.
func (s *stage) addRuns(ctx context.Context) error {
	for range max(minRuns-s.reference.Runs(), 1) {
		if err := s.reset(ctx); err != nil {
			return err
		}
		t := &trial{stage: s, timeout: s.settle, seeds: s.seeds}
		if err := addUndisturbedRun(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

// judge decides cases. It reports a failure only if that repeats.
type judge struct {
	settle time.Duration
	// try makes one attempt from the beginning.
	try func(ctx context.Context, c testCase, timeout time.Duration, repeat bool) attempt
	// stage is nil for a case that compares nothing with undisturbed runs.
	stage *stage
	// repeats is how many more times a case must fail.
	repeats int
	// repeating is told of each.
	repeating func(last result, timeout time.Duration)
	// failed has the cases whose failure has repeated.
	failed []verdict.Case
}

func (j *judge) decide(ctx context.Context, c testCase) (a attempt, sameAs string) {
	a = j.try(ctx, c, j.settle, false)
	if j.repeats > 0 && errors.Is(a.err, errNotReached) {
		a = j.try(ctx, c, j.settle, false)
	}
	if a.err != nil || a.problem == "" || a.repeated || j.repeats == 0 {
		return a, ""
	}
	// A difference that has outlasted the long wait in another case need not do so again.
	for _, earlier := range j.failed {
		known := func(a attempt) bool {
			return len(a.differences) > 0 && len(common(a.differences, earlier.Differences)) == len(a.differences)
		}
		if !known(a) {
			continue
		}
		j.repeating(a.result, j.settle)
		if a = j.try(ctx, c, j.settle, true); known(a) {
			return a, earlier.ID
		}
		if a.err != nil || a.problem == "" {
			return a, ""
		}
		break
	}
	// A common timer is 30 seconds, and with the usual settle time the first repeat outlasts that. It outlasts a minute if a timer could help.
	timeout := j.settle * 7 / 2
	mended := j.stage.restartMends(ctx, a.result)
	if mended {
		timeout = j.settle * 13 / 2
	}
	for i := range j.repeats {
		if a.compared {
			if err := j.stage.addRuns(ctx); err != nil {
				return attempt{err: fmt.Errorf("in an undisturbed run: %s", err.Error())}, ""
			}
		}
		wait := []time.Duration{timeout, j.settle}[min(i, 1)]
		j.repeating(a.result, wait)
		next := j.try(ctx, c, wait, true)
		if next.err != nil {
			return next, ""
		}
		if len(a.differences) > 0 && len(next.differences) > 0 {
			next.differences = common(next.differences, a.differences)
			if len(next.differences) == 0 {
				next.problem = ""
			}
		}
		if next.problem == "" {
			return attempt{result: result{advice: next.advice}}, ""
		}
		a = next
	}
	if mended {
		a.problem += fmt.Sprintf(". A restart mends it, so a retry is missing, or comes after more than %s", timeout)
	}
	return a, ""
}

// common returns the differences that are among the others too, whatever their values.
func common(differences, others []verdict.Difference) []verdict.Difference {
	return slices.DeleteFunc(slices.Clone(differences), func(d verdict.Difference) bool {
		return !slices.ContainsFunc(others, func(other verdict.Difference) bool {
			sameName := d.Object.Name == other.Object.Name || d.What == verdict.Restless
			return d.What == other.What && d.Object.Kind == other.Object.Kind && sameName && d.Path == other.Path
		})
	})
}
