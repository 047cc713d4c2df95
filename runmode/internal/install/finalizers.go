package install

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/runmode/internal/source"
)

const defaultFinalizerDeadline = 30 * time.Second

// RunFinalizers deletes the instances of the operator's CRDs that are about to go, while it can still finalize them.
func (o *Operator) RunFinalizers(ctx context.Context, v *source.Version) {
	if !o.run.FinalizersOnStop || o.cluster.Reachable(ctx) != nil {
		return
	}
	owned, err := o.cluster.Owner.OwnedCRDs(ctx)
	owned = slices.DeleteFunc(owned, func(crd *kube.CRD) bool { return !slices.Contains(v.CRDNames(), crd.Name) })
	if err == nil && o.cluster.MayDelete(ctx, owned) != nil {
		// Leaving the cluster says why the instances stay.
		return
	}
	deadline := cmp.Or(o.run.FinalizerDeadline, defaultFinalizerDeadline)
	step := o.report.Step("Running the finalizers of")
	if err == nil {
		err = o.cluster.Clients.DeleteInstances(ctx, owned, deadline, func(left int) { step.Detail("%d left", left) })
	}
	if step.Done(err) != nil {
		o.report.Warnf("%s: its finalizers were not done within %s of the last: %v", o.report, deadline, err)
	}
}
