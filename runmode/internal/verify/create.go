package verify

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/verdict"
	"github.com/operatorhost/operatorhost/runmode/internal/verify/fault"
	"github.com/operatorhost/operatorhost/runmode/internal/verify/state"
)

const (
	// These are enough for the findings to show a hot loop on one object, one over several, and a reconcile that keeps failing.
	loopTime, slowLoopTime, failTime = 15 * time.Second, 35 * time.Second, 25 * time.Second
	// In loopWindow, more than loopWrites to one object are too many for a timer. More than busyWrites to all may be a hot loop.
	loopWindow, loopWrites, busyWrites = 2 * time.Second, 8, 5
)

// reference is what is known of undisturbed runs.
type reference struct {
	state.Reference
	// writes has each operator's, for the first two runs.
	writes map[*Operator][][]fault.Write
	// watched has the resources that an operator watches after a restart.
	watched map[*Operator][]schema.GroupResource
	// gap is the longest pause before the first run came to rest.
	gap time.Duration
	// first is the end of the first run.
	first state.Snapshot
	// findings has the IDs of those of the first run, which no fault has caused.
	findings []string
}

func (t *trial) findings() (open []event.Finding) {
	for _, o := range t.Operators {
		unjudged := func(f event.Finding) bool { return o.NoRoles && f.Kind == event.MissingRight }
		open = append(open, slices.DeleteFunc(o.Monitor.Open(), unjudged)...)
	}
	return open
}

func (t *trial) failing() (errs []string) {
	for _, o := range t.Operators {
		errs = append(errs, o.Monitor.Failing()...)
	}
	return errs
}

// preventsRest is false of the findings beside which an operator still does its work.
func preventsRest(f event.Finding) bool {
	return f.Kind != event.MissingRight && f.Kind != event.PrunedField
}

// rest waits for a state that nothing is known of yet. It fails for a finding that prevents rest.
func (t *trial) rest(ctx context.Context) (state.Snapshot, error) {
	began := time.Now()
	var loop *verdict.Difference
	var busy bool
	var lastLoop time.Time
	now, err := t.await(ctx, func(_ state.Snapshot, still time.Duration) bool {
		needed := t.settle
		if t.dialled() != nil {
			return true
		}
		if loop, busy = t.looping(); loop != nil {
			lastLoop = time.Now()
		}
		if time.Since(lastLoop) < loopWindow {
			needed = max(needed, loopTime)
		} else if busy {
			needed = max(needed, slowLoopTime)
		}
		if len(t.failing()) > 0 {
			needed = max(needed, failTime)
		}
		open := slices.DeleteFunc(t.findings(), func(f event.Finding) bool { return !preventsRest(f) })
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
	if err := t.outOfReach(now); err != nil {
		return nil, err
	}
	open := t.findings()
	if i := slices.IndexFunc(open, preventsRest); i >= 0 {
		return nil, t.notAtRest(open, open[i])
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
func (t *trial) looping() (loop *verdict.Difference, busy bool) {
	for _, o := range t.Operators {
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

func (t *trial) dialled() error {
	for _, o := range t.Operators {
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
func (t *trial) outOfReach(now state.Snapshot) error {
	if err := t.dialled(); err != nil {
		return err
	}
	texts := t.failing()
	for _, f := range t.findings() {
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
func (t *trial) notAtRest(open []event.Finding, f event.Finding) error {
	evidence := strings.Join(f.Evidence, " ")
	empty := slices.IndexFunc(t.seeds, func(s seed) bool { return s.scaffolded() && s.ref() == f.Object })
	switch {
	case empty >= 0 && f.Kind != event.HotLoop:
		return fmt.Errorf("%s, and its spec in %s is empty: fill that in. %s", f.Summary, t.seeds[empty].Source, evidence)
	case f.Kind == event.FailingReconcile && lacking.MatchString(evidence):
		return fmt.Errorf("%s, and seems to lack something: add that to the seeds or to the operator's settings. %s", f.Summary, evidence)
	}
	return failure{result{problem: "it does not come to rest", findings: open}}
}

// create is the first case. It makes the reference: one run with a long wait, a second to see what differs, and a restart.
func create(ctx context.Context, t *trial) (result, error) {
	t.reference.Forget()
	if err := t.sow(ctx); err != nil {
		return result{}, err
	}
	first, err := t.rest(ctx)
	if err != nil {
		return result{}, err
	}
	ref := &t.reference
	ref.Add(first)
	ref.first, ref.gap, ref.writes = first, t.longestGap, map[*Operator][][]fault.Write{}
	t.keepWrites()
	if !slices.ContainsFunc(t.Operators, t.hasWritten) {
		return result{}, errors.New(t.idle(t.Operators[0]))
	}
	open, advice := t.findings(), t.notReady(first)
	for _, f := range open {
		ref.findings = append(ref.findings, f.ID)
	}

	if err := t.reset(ctx); err != nil {
		return result{}, err
	}
	if err := t.undisturbed(ctx); err != nil {
		return result{}, err
	}
	t.keepWrites()
	again := t.findings()
	r := result{advice: advice}
	r.findings = slices.DeleteFunc(open, func(f event.Finding) bool {
		return !slices.ContainsFunc(again, func(other event.Finding) bool { return other.ID == f.ID })
	})
	if len(r.findings) > 0 {
		r.problem, r.repeated = "there is a finding", true
	}
	return r, t.learnRestart(ctx)
}

func (t *trial) keepWrites() {
	for _, o := range t.Operators {
		t.reference.writes[o] = append(t.reference.writes[o], o.Faults.Seen().Writes)
	}
}

// hasWritten reports whether the first run had a write that the operator does not make without seeds too.
func (s *stage) hasWritten(o *Operator) bool {
	return slices.ContainsFunc(s.reference.writes[o][0], func(w fault.Write) bool {
		return !slices.ContainsFunc(s.startWrites[o], func(at fault.Write) bool { return at.Resource == w.Resource && at.Name == w.Name })
	})
}

func (s *stage) idle(o *Operator) string {
	text := fmt.Sprintf("operator %q made no write for the seeds, so nothing is shown of it", o.Name)
	if i := slices.IndexFunc(s.seeds, seed.scaffolded); i >= 0 {
		return fmt.Sprintf("%s: the spec in %s is empty", text, s.seeds[i].Source)
	}
	return text + ": give it seeds that it acts on, in a namespace that it watches"
}

// notReady says where the operator has stopped short, since no fault is tried beyond that.
func (t *trial) notReady(now state.Snapshot) (advice []string) {
	for _, s := range reconciled(t.seeds) {
		if o := now.Find(s.operator.Environment, s.ref()); o != nil && o.NotReady() != "" {
			advice = append(advice, fmt.Sprintf("%s rests with %s, so what the operator does after that is not tried.", s.ref(), o.NotReady()))
		}
	}
	return advice
}

// undisturbed adds a run to the reference. It waits only as long as the first run showed to be needed.
func (t *trial) undisturbed(ctx context.Context) error {
	if err := t.sow(ctx); err != nil {
		return err
	}
	ref := &t.reference
	now, err := t.await(ctx, func(now state.Snapshot, still time.Duration) bool {
		// A run that is cut short would mask all that it had yet to do.
		if !now.Covers(ref.first) {
			return still >= t.settle*7/2
		}
		same := still >= t.quiet() && len(ref.Compare(now)) == 0
		return same || still >= min(t.settle, ref.gap*5/4+2*quietTime)
	})
	if err == nil {
		ref.Add(now)
	}
	return err
}

// learnRestart leaves it to the restart scenario to judge what a restart does.
func (t *trial) learnRestart(ctx context.Context) error {
	if t.restartAll(ctx) != nil {
		return context.Cause(ctx)
	}
	if err := t.awaitIdle(ctx, quietTime); err != nil {
		return err
	}
	now, err := t.await(ctx, func(_ state.Snapshot, still time.Duration) bool { return still >= t.reference.gap+2*quietTime })
	if err != nil {
		return context.Cause(ctx)
	}
	t.reference.AddRestarted(now)
	t.reference.watched = map[*Operator][]schema.GroupResource{}
	for _, o := range t.Operators {
		t.reference.watched[o] = o.Faults.Seen().Watched
	}
	return nil
}
