package verify

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/verdict"
	"github.com/operatorhost/operatorhost/runmode/internal/verify/baseline"
	"github.com/operatorhost/operatorhost/runmode/internal/verify/state"
)

// namespaceTimeout is how long Kubernetes gets to begin the deletion of what is in a namespace. It waits for the pods first.
const namespaceTimeout = time.Minute

func isScratch(kind, name string) bool {
	return kind == "Namespace" && strings.HasPrefix(name, baseline.ScratchPrefix)
}

func namespaceCases(s *stage) (cases []testCase) {
	for _, target := range reconciled(s.seeds) {
		id := s.prefix(target.operator) + target.GetNamespace()
		if target.GetNamespace() != "" && !slices.ContainsFunc(cases, func(c testCase) bool { return c.id == id }) {
			try := func(ctx context.Context, t *trial) (result, error) { return deleteNamespace(ctx, t, target) }
			cases = append(cases, testCase{id: id, fault: fmt.Sprintf("delete the namespace of %s at rest", target.ref()), try: try})
		}
	}
	return cases
}

func deleteNamespace(ctx context.Context, t *trial, target seed) (_ result, err error) {
	namespace, environment := target.GetNamespace(), target.operator.Environment
	if mustStay(t, environment, namespace) {
		namespace, err = sowElsewhere(ctx, t, target)
	} else {
		_, err = t.sowToRest(ctx, 0)
	}
	if err != nil {
		return result{}, err
	}
	// Kubernetes deletes what is in a namespace in no fixed order. The operator hears of it only afterwards, so that the case ends the same each time.
	target.operator.Faults.HoldWatches()
	if err := target.clients.Typed.CoreV1().Namespaces().Delete(ctx, namespace, metav1.DeleteOptions{}); err != nil {
		return result{}, fmt.Errorf("deleting the namespace %s: %w", namespace, err)
	}
	now, stuck, err := awaitEmpty(ctx, t, environment, namespace, 0)
	target.operator.Faults.Release()
	if err == nil {
		err = t.restart(ctx, target.operator, true)
	}
	if err == nil {
		now, stuck, err = awaitEmpty(ctx, t, environment, namespace, t.timeout)
	}
	if err != nil || len(stuck) == 0 {
		return result{advice: leftBehind(t, now)}, err
	}
	return judgeStuck(t, now, stuck)
}

// awaitEmpty waits until Kubernetes has deleted all in a namespace, and then gives the finalizers the timeout.
func awaitEmpty(ctx context.Context, t *trial, environment, namespace string, timeout time.Duration) (state.Snapshot, []verdict.Difference, error) {
	var stuck []verdict.Difference
	var untouched *state.Object
	now, err := t.await(ctx, func(now state.Snapshot, still time.Duration) bool {
		stuck, untouched = nil, nil
		for _, o := range now {
			switch {
			case o.Environment != environment || o.Namespace != namespace:
			case o.Deleting() && len(o.Finalizers) > 0:
				stuck = append(stuck, held(&t.reference, o))
			default:
				untouched = o
			}
		}
		// Kubernetes deletes nothing else while a finalizer holds a pod.
		if slices.ContainsFunc(stuck, func(d verdict.Difference) bool { return d.Object.Kind == "Pod" }) {
			untouched = nil
		}
		if untouched != nil {
			return still >= namespaceTimeout
		}
		return still >= timeout || len(stuck) == 0 && still >= quietTime
	})
	if err == nil && untouched != nil {
		err = fmt.Errorf("the deletion of the namespace has not reached %s: a webhook may be refusing it", untouched.ObjectRef)
	}
	return now, stuck, err
}

// mustStay reports whether a namespace cannot be deleted, or would take an operator's own pod or a prerequisite with it.
func mustStay(t *trial, environment, namespace string) bool {
	hosts := func(o *Operator) bool { return o.Environment == environment && o.Namespace == namespace }
	builtIn := namespace == metav1.NamespaceDefault || strings.HasPrefix(namespace, "kube-")
	return builtIn || slices.ContainsFunc(t.Operators, hosts) || t.places[environment].InUse(namespace)
}

// sowElsewhere creates the seeds, with those of the target's namespace in a new one. It skips the case unless they come as far there.
func sowElsewhere(ctx context.Context, t *trial, target seed) (namespace string, err error) {
	home, namespace := target.GetNamespace(), baseline.ScratchPrefix+strings.ToLower(rand.Text()[:5])
	t.seeds = slices.Clone(t.seeds)
	for i, s := range t.seeds {
		if state.New("", s.DeepCopy()).NamesNamespace(home) {
			return "", skip(fmt.Sprintf("the namespace %s must stay, and %s names it: put the seeds into a namespace of their own", home, s.ref()))
		}
		if s.clients == target.clients && s.GetNamespace() == home {
			t.seeds[i].Object = s.Clone()
			t.seeds[i].SetNamespace(namespace)
		}
	}
	if err := addNamespace(ctx, target.clients, namespace, home); err != nil {
		return "", err
	}
	if err := t.sow(ctx); err != nil && ctx.Err() == nil {
		return "", skip(fmt.Sprintf("the namespace %s must stay, and in another one %v", home, err))
	}
	now, err := t.await(ctx, func(now state.Snapshot, still time.Duration) bool {
		return still >= t.settle || still >= t.quiet() && now.Covers(t.reference.first)
	})
	if err == nil && (!now.Covers(t.reference.first) || len(target.operator.Faults.Seen().Writes) == 0) {
		return "", skip(fmt.Sprintf("the namespace %s must stay, and the operator does not do the same work in another one", home))
	}
	return namespace, err
}

func addNamespace(ctx context.Context, clients *kube.Clients, name, like string) error {
	model, err := clients.Typed.CoreV1().Namespaces().Get(ctx, like, metav1.GetOptions{})
	if err == nil {
		_, err = clients.EnsureNamespace(ctx, name, model.Labels)
	}
	return err
}
