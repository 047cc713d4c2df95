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
	deadline := cmp.Or(o.run.FinalizerDeadline, defaultFinalizerDeadline)
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	step := o.report.Step("Running the finalizers of")
	owned, err := o.cluster.Owner.OwnedCRDs(ctx)
	if err == nil {
		owned = slices.DeleteFunc(owned, func(crd *kube.CRD) bool { return !slices.Contains(v.CRDNames(), crd.Name) })
		_, err = o.cluster.Clients.DeleteInstances(ctx, owned, 0)
	}
	if step.Done(err) != nil {
		o.report.Warnf("%s: its finalizers were not done within %s: %v", o.report, deadline, err)
	}
}
