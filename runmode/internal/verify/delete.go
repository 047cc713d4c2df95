package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/verdict"
	"github.com/operatorhost/operatorhost/runmode/internal/verify/state"
)

const notDeleted = "the deletion does not finish"

func deleteCases(s *stage) (cases []testCase) {
	targets := reconciled(s.seeds)
	if len(targets) > 1 {
		cases = append(cases, testCase{id: "all", fault: "delete all resources at rest, the last first", try: deleteAll})
	}
	for _, target := range targets {
		try := func(ctx context.Context, t *trial) (result, error) {
			if _, err := t.sowToRest(ctx, 0); err != nil {
				return result{}, err
			}
			if err := deleteSeed(ctx, target); err != nil {
				return result{}, err
			}
			return judgeDeletion(ctx, t, target)
		}
		cases = append(cases, testCase{id: s.prefix(target.operator) + target.id(), fault: fmt.Sprintf("delete %s at rest", target.ref()), try: try})
	}
	return cases
}

// deleteAll shows what is left behind. A resource may need another in order to go, so one that stays is only advice.
func deleteAll(ctx context.Context, t *trial) (result, error) {
	if _, err := t.sowToRest(ctx, 0); err != nil {
		return result{}, err
	}
	targets := reconciled(t.seeds)
	for _, target := range slices.Backward(targets) {
		if err := deleteSeed(ctx, target); err != nil {
			return result{}, err
		}
		if _, _, err := awaitGone(ctx, t, min(t.timeout, 3*quietTime), target); err != nil {
			return result{}, err
		}
	}
	now, stuck, err := awaitGone(ctx, t, t.timeout, targets...)
	r := result{advice: leftBehind(t, now)}
	for _, d := range stuck {
		r.advice = append(r.advice, "The order of deletion matters. With all resources deleted, "+d.String())
	}
	return r, err
}

// halfMadeCases tries every write only for a resource with a finalizer. Any other goes at once, whatever was made for it.
func halfMadeCases(s *stage) (cases []testCase) {
	tried := map[string]bool{}
	for _, w := range s.writes() {
		own := slices.DeleteFunc(reconciled(s.seeds), func(target seed) bool { return target.operator != w.operator })
		i := slices.IndexFunc(own, func(target seed) bool { return target.ref() == w.Owner })
		if i < 0 && len(own) != 1 {
			continue
		}
		target := own[max(i, 0)]
		if made := s.reference.first.Find(w.operator.Environment, target.ref()); made == nil || len(made.Finalizers) == 0 && tried[target.id()] {
			continue
		}
		tried[target.id()] = true
		try := func(ctx context.Context, t *trial) (result, error) { return deleteHalfMade(ctx, t, w, target) }
		cases = append(cases, testCase{id: w.id, fault: fmt.Sprintf("kill the operator after %s, and delete %s", w, target.ref()), try: try})
	}
	return cases
}

// deleteHalfMade replaces the process, which would otherwise go on to make the rest.
func deleteHalfMade(ctx context.Context, t *trial, w write, target seed) (result, error) {
	w.operator.Faults.Freeze(w.point)
	if err := t.sowUntilFault(ctx, w.operator); err != nil {
		return result{}, err
	}
	if err := deleteSeed(ctx, target); err != nil {
		return result{}, err
	}
	if err := t.restart(ctx, w.operator, true); err != nil {
		return result{}, err
	}
	return judgeDeletion(ctx, t, target)
}

func deleteSeed(ctx context.Context, target seed) error {
	err := kube.Until(ctx, createTimeout, func(ctx context.Context) error {
		options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
		return kube.IgnoreNotFound(target.client().Delete(ctx, target.GetName(), options))
	})
	if err != nil && ctx.Err() == nil {
		return skip(fmt.Sprintf("the cluster refuses to delete %s: %v", target.ref(), err))
	}
	return err
}

// judgeDeletion judges the deletion of one seed. An operator may hold it for as long as others use it, so those are deleted before it fails.
func judgeDeletion(ctx context.Context, t *trial, target seed) (result, error) {
	now, stuck, err := awaitGone(ctx, t, t.timeout, target)
	if others := reconciled(t.seeds); err == nil && len(stuck) > 0 && len(others) > 1 {
		for _, other := range slices.Backward(others) {
			if err := deleteSeed(ctx, other); err != nil {
				return result{}, err
			}
		}
		// The restart spares the wait for a timer.
		if _, _, err := awaitGone(ctx, t, t.timeout, slices.DeleteFunc(others, func(s seed) bool { return s.ref() == target.ref() })...); err != nil {
			return result{}, err
		}
		if err := t.restart(ctx, target.operator, true); err != nil {
			return result{}, err
		}
		now, stuck, err = awaitGone(ctx, t, t.timeout, target)
	}
	if err != nil || len(stuck) == 0 {
		return result{advice: leftBehind(t, now)}, err
	}
	return judgeStuck(t, now, stuck)
}

// judgeStuck does not blame the operator for a finalizer that came with a seed, which may be another controller's.
func judgeStuck(t *trial, now state.Snapshot, stuck []verdict.Difference) (result, error) {
	for _, s := range t.seeds {
		o := now.Find(s.operator.Environment, s.ref())
		if o != nil && o.Deleting() && slices.ContainsFunc(s.GetFinalizers(), func(name string) bool { return slices.Contains(o.Finalizers, name) }) {
			return result{}, fmt.Errorf("%s is held by a finalizer that its seed names, whose controller may not run here: take that out of %s", s.ref(), s.Source)
		}
	}
	recheck := func(ctx context.Context, timeout time.Duration) (gone bool) {
		_, err := t.await(ctx, func(now state.Snapshot, still time.Duration) bool {
			gone = !slices.ContainsFunc(now, (*state.Object).Deleting)
			return gone || still >= timeout
		})
		return gone && err == nil
	}
	return result{problem: notDeleted, differences: stuck, recheck: recheck}, outOfReach(t, now)
}

func awaitGone(ctx context.Context, t *trial, timeout time.Duration, targets ...seed) (now state.Snapshot, stuck []verdict.Difference, err error) {
	now, err = t.await(ctx, func(now state.Snapshot, still time.Duration) bool {
		stuck = nil
		for _, target := range targets {
			if o := now.Find(target.operator.Environment, target.ref()); o != nil && o.Deleting() {
				stuck = append(stuck, held(&t.reference, o))
			}
		}
		return still >= timeout || len(stuck) == 0 && still >= quietTime
	})
	return now, stuck, err
}

func held(known *reference, o *state.Object) verdict.Difference {
	ref := o.ObjectRef
	ref.Name = known.Name(o).Name
	return verdict.Difference{Object: ref, What: verdict.Stuck, Detail: "it is held by " + strings.Join(o.Finalizers, ", ")}
}

// leftBehind names what the operators made and the garbage collector will not take, once no resource is left that it could be for.
func leftBehind(t *trial, now state.Snapshot) (advice []string) {
	if slices.ContainsFunc(reconciled(t.seeds), func(s seed) bool { return now.Find(s.operator.Environment, s.ref()) != nil }) {
		return nil
	}
	for _, o := range now {
		seeded := slices.ContainsFunc(t.seeds, func(s seed) bool { return s.ref() == o.ObjectRef })
		// A cluster-scoped object cannot have an owner in a namespace.
		misowned := o.Namespace == "" && slices.ContainsFunc(t.seeds, func(s seed) bool {
			return s.GetNamespace() != "" && slices.ContainsFunc(o.Owners, func(owner metav1.OwnerReference) bool { return owner.Kind == s.GetKind() })
		})
		if !seeded && !o.Deleting() && !t.places[o.Environment].HasUID(o.UID) && (len(o.Owners) == 0 || misowned) {
			advice = append(advice, fmt.Sprintf("%s is left behind: no owner reference has it collected.", t.reference.Name(o)))
		}
	}
	slices.Sort(advice)
	return slices.Compact(advice)
}
