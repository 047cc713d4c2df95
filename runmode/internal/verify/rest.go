package verify

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/verdict"
	"github.com/operatorhost/operatorhost/runmode/internal/verify/state"
)

const (
	// These are enough for the findings to show a hot loop on one object, one over several, and a reconcile that keeps failing.
	loopTime, slowLoopTime, failTime = 15 * time.Second, 35 * time.Second, 25 * time.Second
	// In loopWindow, more than loopWrites to one object are too many for a timer. More than busyWrites to all may be a hot loop.
	loopWindow, loopWrites, busyWrites = 2 * time.Second, 8, 5
)

func openFindings(operators []*Operator) (open []event.Finding) {
	for _, o := range operators {
		unjudged := func(f event.Finding) bool { return o.NoRoles && f.Kind == event.MissingRight }
		open = append(open, slices.DeleteFunc(o.Monitor.Open(), unjudged)...)
	}
	return open
}

func failingReconciles(operators []*Operator) (errs []string) {
	for _, o := range operators {
		errs = append(errs, o.Monitor.Failing()...)
	}
	return errs
}

// preventsRest is false of the findings beside which an operator still does its work.
func preventsRest(f event.Finding) bool {
	return f.Kind != event.MissingRight && f.Kind != event.PrunedField
}

// awaitRest waits for a state that nothing is known of yet. It fails for a finding that prevents rest.
func awaitRest(ctx context.Context, t *trial) (state.Snapshot, error) {
	began := time.Now()
	var loop *verdict.Difference
	var busy bool
	var lastLoop time.Time
	now, err := t.await(ctx, func(_ state.Snapshot, still time.Duration) bool {
		needed := t.settle
		if dialled(t.Operators) != nil {
			return true
		}
		if loop, busy = looping(t.Operators); loop != nil {
			lastLoop = time.Now()
		}
		if time.Since(lastLoop) < loopWindow {
			needed = max(needed, loopTime)
		} else if busy {
			needed = max(needed, slowLoopTime)
		}
		if len(failingReconciles(t.Operators)) > 0 {
			needed = max(needed, failTime)
		}
		open := slices.DeleteFunc(openFindings(t.Operators), func(f event.Finding) bool { return !preventsRest(f) })
		if len(open) == 0 {
			return still >= needed
		}
		// A reconcile may fail for as long as it waits for something.
		mayPass := t.repeat && !slices.ContainsFunc(open, func(f event.Finding) bool { return f.Kind != event.FailingReconcile })
		return !mayPass || time.Since(began) > t.timeout+failTime/2
	})
	if err != nil {
		return nil, err
	}
	if err := outOfReach(t, now); err != nil {
		return nil, err
	}
	open := openFindings(t.Operators)
	if i := slices.IndexFunc(open, preventsRest); i >= 0 {
		return nil, notAtRest(t.seeds, open, open[i])
	}
	// On a busy machine a hot loop has pauses, and so is no finding.
	if loop != nil {
		return nil, failure{result{problem: "it never comes to rest", differences: []verdict.Difference{*loop}}}
	}
	if busy {
		return nil, errors.New("the operator keeps changing objects several times a second, which may be timers or a hot loop: see the timeline")
	}
	return now, nil
}

// looping returns an object that is being written too often, or nil, and whether an operator keeps writing the same ones at all.
func looping(operators []*Operator) (loop *verdict.Difference, busy bool) {
	for _, o := range operators {
		counts, recent := map[event.ObjectRef]int{}, 0
		for _, w := range slices.Backward(o.Faults.Seen().Writes) {
			if time.Since(w.At) > loopWindow {
				break
			}
			counts[w.Object]++
			recent++
			if counts[w.Object] > loopWrites {
				return &verdict.Difference{Object: w.Object, What: verdict.Restless, Detail: "it is in a hot loop, with over four writes a second"}, true
			}
		}
		busy = busy || recent > busyWrites
	}
	return nil, busy
}

func dialled(operators []*Operator) error {
	for _, o := range operators {
		if target := o.Faults.Seen().Dialled; target != "" {
			return fmt.Errorf("operator %q calls a pod or a Service (%s), and simulated pods run nothing that could answer", o.Name, target)
		}
	}
	return nil
}

var (
	// unreachable matches the errors of an operator that needs something outside the cluster.
	unreachable = regexp.MustCompile(`dial (tcp|udp|unix)|no such host|connection refused|network is unreachable|i/o timeout|` +
		`runs no containers|no matches for kind|executable file not found`)
	// lacking matches those of one whose seeds or settings name something that is not here.
	lacking = regexp.MustCompile(`(?i)not found|could not find|no such file|credential|unauthorized|unauthenticated|not set\b`)
)

// outOfReach says why no state of this trial shows anything about the operators, or returns nil.
func outOfReach(t *trial, now state.Snapshot) error {
	if err := dialled(t.Operators); err != nil {
		return err
	}
	texts := failingReconciles(t.Operators)
	for _, f := range openFindings(t.Operators) {
		texts = append(texts, f.Evidence...)
	}
	for _, s := range reconciled(t.seeds) {
		if o := now.Find(s.operator.Environment, s.ref()); o != nil {
			texts = append(texts, o.Status()...)
		}
	}
	if i := slices.IndexFunc(texts, unreachable.MatchString); i >= 0 {
		return fmt.Errorf("the operator needs something that it cannot reach here: %s", texts[i])
	}
	return nil
}

// notAtRest tells an operator's mistake from one of its seeds.
func notAtRest(seeds []seed, open []event.Finding, f event.Finding) error {
	evidence := strings.Join(f.Evidence, " ")
	empty := slices.IndexFunc(seeds, func(s seed) bool { return s.scaffolded() && s.ref() == f.Object })
	switch {
	case empty >= 0 && f.Kind != event.HotLoop:
		return fmt.Errorf("%s, and its spec in %s is empty: fill that in. %s", f.Summary, seeds[empty].Source, evidence)
	case f.Kind == event.FailingReconcile && lacking.MatchString(evidence):
		return fmt.Errorf("%s, and seems to lack something: add that to the seeds or to the operator's settings. %s", f.Summary, evidence)
	}
	return failure{result{problem: "it does not come to rest", findings: open}}
}
