package runmode

import (
	"cmp"
	"context"
	"slices"
	"time"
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
	crds, err := o.cluster.owner.OwnedCRDs(ctx)
	if err == nil {
		crds = slices.DeleteFunc(crds, func(owned *definition) bool {
			return !slices.ContainsFunc(o.current.crds, func(crd *definition) bool { return crd.Name == owned.Name })
		})
		_, err = o.cluster.clients.DeleteInstances(ctx, crds, 0)
	}
	if step.Done(err) != nil {
		o.progress.Warnf("operator %q: its finalizers were not done within %s: %v", o.Name, deadline, err)
	}
}
