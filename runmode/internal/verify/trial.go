package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/verdict"
	"github.com/operatorhost/operatorhost/runmode/internal/verify/state"
)

const (
	// quietTime is how long the expected state must last. Any other state gets the trial's whole timeout.
	quietTime = 300 * time.Millisecond
	// longestLook is how much of the time between two looks counts, so that a stalled machine uses up no timeout.
	longestLook   = 250 * time.Millisecond
	createTimeout = 30 * time.Second
	// progressLimit is how long an operator may go on making progress.
	progressLimit = 3 * time.Minute
)

// trial is one attempt at one case.
type trial struct {
	*stage
	// timeout is how long nothing must happen before a wrong state counts as the end.
	timeout time.Duration
	// repeat says that an earlier attempt has failed.
	repeat bool
	// seeds are the stage's, unless the case has moved them.
	seeds []seed
	// longestGap is the longest time that passed between two steps of progress.
	longestGap time.Duration
}

// result is what a trial has seen.
type result struct {
	// problem says how it has failed, and is empty if it has not.
	problem     string
	differences []verdict.Difference
	findings    []event.Finding
	advice      []string
	// compared says that the differences are from undisturbed runs, of which more may explain them.
	compared bool
	// recheck may be nil. It waits for the problem to go away, and is called after a restart.
	recheck func(context.Context, time.Duration) (gone bool)
	// repeated says that the trial itself has seen the problem twice.
	repeated bool
}

// skip is the error of a trial whose fault could not be injected.
type skip string

func (s skip) Error() string { return string(s) }

const errNotReached = skip("the operator did not make that request this time")

// failure is the error of a trial that cannot go on, because of what the operator does.
type failure struct{ result }

func (f failure) Error() string { return f.problem }

// sow creates the seeds. One that is refused is tried again after the others, since a webhook may want what it refers to.
func (t *trial) sow(ctx context.Context) error {
	left, since := t.seeds, time.Now()
	return kube.Until(ctx, 0, func(ctx context.Context) error {
		var refused []seed
		var last error
		for _, s := range left {
			_, err := s.client().Create(ctx, s.DeepCopy(), metav1.CreateOptions{FieldManager: ownership.FieldManager})
			if err != nil && !apierrors.IsAlreadyExists(err) {
				refused, last = append(refused, s), fmt.Errorf("the cluster refuses the seed %s of %s: %w", s.Object, s.Source, err)
			}
		}
		if len(refused) < len(left) {
			since = time.Now()
		}
		left = refused
		switch waited := time.Since(since); {
		case last == nil:
			return nil
		case waited < t.settle || kube.Transient(last) && waited < createTimeout:
			return kube.NotYet("%w", last)
		}
		return errors.New(last.Error())
	})
}

// await looks at the clusters until done says so. It tells done for how long there has been no progress: no change of
// the state, but for times and what a timer writes, and no request that the operators' processes had not made before.
func (t *trial) await(ctx context.Context, done func(now state.Snapshot, still time.Duration) bool) (now state.Snapshot, err error) {
	motion := state.NewMotion(&t.reference.Timers)
	var still, total time.Duration
	last, lastRead := time.Now(), time.Now()
	err = kube.Until(ctx, 0, func(ctx context.Context) (err error) {
		looked := time.Now()
		if now, err = t.snapshot(ctx); err != nil && time.Since(lastRead) > kube.StallTimeout {
			return errors.New(err.Error())
		} else if err != nil {
			return err
		}
		passed := min(looked.Sub(last), longestLook)
		if t.Paused() {
			passed = 0
		}
		still, total = still+passed, total+passed
		if motion.Moved(now, looked) {
			t.longestGap, still = max(t.longestGap, still), 0
		}
		if slices.ContainsFunc(t.Operators, func(o *Operator) bool { return o.Faults.Seen().LastNew.After(last) }) {
			t.longestGap, still = max(t.longestGap, still), 0
		}
		last, lastRead = looked, time.Now()
		if done(now, still) {
			return nil
		}
		return t.restless(motion, total)
	})
	if still >= t.settle {
		motion.Rested(time.Now().Add(-t.settle))
	}
	return now, err
}

// restless ends a wait that has gone on for too long.
func (t *trial) restless(motion *state.Motion, waited time.Duration) error {
	object, path, cycles := motion.Cycle(time.Now().Add(-t.settle))
	switch {
	case cycles && waited > t.timeout+3*t.settle && (object.Kind == "Pod" || object.Kind == "Job"):
		return fmt.Errorf("it keeps making %s anew, perhaps because a simulated pod that is meant to end does so at once", object)
	case cycles && waited > t.timeout+3*t.settle:
		d := verdict.Difference{Object: object, What: verdict.Restless, Detail: "it keeps being created or deleted"}
		if path != "" {
			d.Detail = path + " keeps changing"
		}
		return failure{result{problem: "it never comes to rest", differences: []verdict.Difference{d}}}
	case waited > t.timeout+progressLimit:
		return fmt.Errorf("it has not come to rest after %s", waited.Round(time.Second))
	}
	return kube.NotYet("it is not at rest")
}

// quiet is how long the expected state must last. A process that lacks some of its usual watches may not have reconciled yet.
func (t *trial) quiet() time.Duration {
	for _, o := range t.Operators {
		watched := o.Faults.Seen().Watched
		for _, usual := range t.reference.watched[o] {
			if len(watched) == 0 {
				return t.timeout
			}
			if !slices.Contains(watched, usual) {
				return min(t.timeout, 10*quietTime)
			}
		}
	}
	return quietTime
}

// compare returns the differences from undisturbed runs, and apart from them those that only tell how the state came about.
func (t *trial) compare(now state.Snapshot) (differences, history []verdict.Difference) {
	for _, d := range t.reference.Compare(now) {
		if state.OfHistory(d) {
			history = append(history, d)
		} else {
			differences = append(differences, d)
		}
	}
	return differences, history
}

// converge waits until the state has been that of undisturbed runs for some time more than usual, or has stayed another for the timeout.
func (t *trial) converge(ctx context.Context, more time.Duration) (state.Snapshot, error) {
	return t.await(ctx, func(now state.Snapshot, still time.Duration) bool {
		if still < t.quiet()+more {
			return false
		}
		differences, history := t.compare(now)
		return still >= t.timeout || len(differences) == 0 && (len(history) == 0 || still >= 4*quietTime+more)
	})
}

// sowToRest creates the seeds, and waits for the state of an undisturbed run.
func (t *trial) sowToRest(ctx context.Context, more time.Duration) (state.Snapshot, error) {
	if err := t.sow(ctx); err != nil {
		return nil, err
	}
	return t.converge(ctx, more)
}

// endsAsUsual is the verdict of most scenarios.
func (t *trial) endsAsUsual(ctx context.Context, more time.Duration) (result, error) {
	now, err := t.converge(ctx, more)
	if err != nil {
		return result{}, err
	}
	differences, history := t.compare(now)
	if len(differences) > 0 {
		recheck := func(ctx context.Context, timeout time.Duration) bool {
			t.timeout = timeout
			again, err := t.endsAsUsual(ctx, 0)
			return err == nil && again.problem == ""
		}
		return result{problem: "the end state differs from that of an undisturbed run", differences: differences, compared: true, recheck: recheck}, nil
	}
	r := result{advice: surplus(&t.reference, t.Operators)}
	for _, d := range history {
		r.advice = append(r.advice, "The status shows the fault, which may be meant: "+d.String())
	}
	return r, nil
}

// sowUntilFault creates the seeds, and waits until the fault that is armed has been injected.
func (t *trial) sowUntilFault(ctx context.Context, o *Operator) error {
	if err := t.sow(ctx); err != nil {
		return err
	}
	_, err := t.await(ctx, func(now state.Snapshot, still time.Duration) bool {
		late := still >= t.quiet()+t.reference.gap
		return o.Faults.Fired() || still >= t.timeout || late && len(t.reference.Compare(now)) == 0
	})
	if err == nil && !o.Faults.Fired() {
		return errNotReached
	}
	return err
}

// restart fails the trial if the new process does not come up.
func (t *trial) restart(ctx context.Context, o *Operator, kill bool) error {
	err := t.Restart(ctx, o.Name, kill)
	if err != nil && ctx.Err() == nil {
		return failure{result{problem: "it does not start again: " + err.Error()}}
	}
	return err
}
