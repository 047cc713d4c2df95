package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/runmode/internal/verify/fault"
	"github.com/operatorhost/operatorhost/runmode/internal/verify/state"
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

// create is the first case. It makes the reference: one run with a long wait, a second to see what differs, and a restart.
func create(ctx context.Context, t *trial) (result, error) {
	t.reference.Forget()
	if err := t.sow(ctx); err != nil {
		return result{}, err
	}
	first, err := awaitRest(ctx, t)
	if err != nil {
		return result{}, err
	}
	ref := &t.reference
	ref.Add(first)
	ref.first, ref.gap, ref.writes = first, t.longestGap, map[*Operator][][]fault.Write{}
	keepWrites(ref, t.Operators)
	if !slices.ContainsFunc(t.Operators, t.hasWritten) {
		return result{}, errors.New(t.idle(t.Operators[0]))
	}
	open, advice := openFindings(t.Operators), notReady(t.seeds, first)
	for _, f := range open {
		ref.findings = append(ref.findings, f.ID)
	}

	if err := t.reset(ctx); err != nil {
		return result{}, err
	}
	if err := addUndisturbedRun(ctx, t); err != nil {
		return result{}, err
	}
	keepWrites(ref, t.Operators)
	again := openFindings(t.Operators)
	r := result{advice: advice}
	r.findings = slices.DeleteFunc(open, func(f event.Finding) bool {
		return !slices.ContainsFunc(again, func(other event.Finding) bool { return other.ID == f.ID })
	})
	if len(r.findings) > 0 {
		r.problem, r.repeated = "there is a finding", true
	}
	return r, learnRestart(ctx, t)
}

func keepWrites(known *reference, operators []*Operator) {
	for _, o := range operators {
		known.writes[o] = append(known.writes[o], o.Faults.Seen().Writes)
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
func notReady(seeds []seed, now state.Snapshot) (advice []string) {
	for _, s := range reconciled(seeds) {
		if o := now.Find(s.operator.Environment, s.ref()); o != nil && o.NotReady() != "" {
			advice = append(advice, fmt.Sprintf("%s rests with %s, so what the operator does after that is not tried.", s.ref(), o.NotReady()))
		}
	}
	return advice
}

// addUndisturbedRun adds a run to the reference. It waits only as long as the first run showed to be needed.
func addUndisturbedRun(ctx context.Context, t *trial) error {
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
func learnRestart(ctx context.Context, t *trial) error {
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
