package runmode

import (
	"cmp"
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/operatorhost/operatorhost/internal/ownership"
)

const defaultFinalizerDeadline = 30 * time.Second

// runFinalizers deletes the instances of the operator's CRDs that are about to go, while it can still finalize them.
func (o *operator) runFinalizers(ctx context.Context) {
	if !o.Run.FinalizersOnStop || o.process == nil || o.process.exited() {
		return
	}
	deadline := cmp.Or(o.Run.FinalizerDeadline, defaultFinalizerDeadline)
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	step := o.progress.Step("Running the finalizers of %s", o.Name)
	var kinds []ownership.Ref
	err := o.cluster.owner.EachOwnedKind(ctx, func(kind ownership.Ref) error {
		if slices.ContainsFunc(o.current.crds, func(crd *definition) bool { return crd.Name == kind.Resource+"."+kind.Group }) {
			kinds = append(kinds, kind)
		}
		return nil
	})
	if err == nil {
		// All kinds at once, as one finalizer may wait for another kind to go.
		err = wait.PollUntilContextCancel(ctx, 5*pollInterval, true, func(ctx context.Context) (bool, error) {
			left := 0
			for _, kind := range kinds {
				n, err := o.deleteInstances(ctx, kind)
				if left += n; err != nil {
					return false, err
				}
			}
			return left == 0 || o.process.exited(), nil
		})
	}
	if step.Done(err) != nil {
		o.progress.Warnf("operator %q: its finalizers were not done within %s: %v", o.Name, deadline, err)
	}
}

func (o *operator) deleteInstances(ctx context.Context, kind ownership.Ref) (found int, err error) {
	list, err := o.cluster.owner.Client(kind).List(ctx, metav1.ListOptions{})
	if err != nil {
		return 0, err
	}
	for _, instance := range list.Items {
		if kind.Namespace = instance.GetNamespace(); instance.GetDeletionTimestamp() == nil {
			if err := o.cluster.owner.Client(kind).Delete(ctx, instance.GetName(), metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
				return 0, err
			}
		}
	}
	return len(list.Items), nil
}
