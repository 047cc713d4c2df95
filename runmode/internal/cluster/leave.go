package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/operatorhost/operatorhost/internal/backup"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/progress"
)

// cleanupTimeout bounds the stages of teardown that do not depend on the number of objects. The others end when they stall.
const cleanupTimeout = 2 * time.Minute

// Reachable fails at once for a cluster that has died, and within seconds for one that has stopped answering.
// Teardown asks it first, as its requests would otherwise be retried for minutes.
func (c *Cluster) Reachable(ctx context.Context) error {
	dead, silent := c.health.outage()
	if dead == nil && silent != nil {
		return c.probe(ctx)
	}
	return dead
}

// RemoveWebhooks stops the cluster from calling this run's processes.
func (c *Cluster) RemoveWebhooks(ctx context.Context) {
	if c.Disposable || c.Reachable(ctx) != nil {
		return
	}
	// Instances that are stored in an older version can be read only while conversion works.
	crds, _ := c.Owner.OwnedCRDs(ctx)
	if slices.ContainsFunc(crds, func(crd *kube.CRD) bool {
		return len(crd.Status.StoredVersions) > 1 && ownership.ConversionWebhook(crd) != nil
	}) {
		_ = c.MayDelete(ctx, crds)
	}
	ctx, cancel := context.WithTimeout(ctx, cleanupTimeout)
	defer cancel()
	// What fails here is tried again, and reported, by Leave.
	removal, _ := c.Owner.ReleaseWebhooks(ctx)
	Tell(c.Report, removal)
}

// Leave removes what the run made, and closes the connection.
func (c *Cluster) Leave(ctx context.Context) error {
	err := c.Reachable(ctx)
	cleanup, skip := context.WithCancel(ctx)
	defer skip()
	if err != nil {
		// With a context that has ended, the owner only frees what the run holds on this machine.
		skip()
	}
	var removal ownership.Report
	if c.Disposable {
		removal = c.Owner.Abandon(cleanup)
	} else {
		var closeErr error
		removal, closeErr = c.Owner.Close(cleanup)
		err = errors.Join(cmp.Or(err, closeErr), c.guard.Close(closeErr))
	}
	Tell(c.Report, removal)
	ctx, cancel := context.WithTimeout(ctx, cleanupTimeout)
	defer cancel()
	closeErr := c.Close(ctx)
	if c.Disposable && closeErr == nil {
		c.Report.Infof("Environment %q was a throw-away cluster, so its resources are gone", c.Name)
	}
	c.health.unused(errors.New("the run has left it"))
	if err == nil || c.Disposable {
		return closeErr
	}
	err = fmt.Errorf("cleaning up %s: %w\nthe next run, or \"apphost clean\", removes what is left", c.Description, err)
	return errors.Join(err, closeErr)
}

// ShownObjects is how many objects of a list get a line each, which keeps a large seed from flooding the output. CRDs always get one.
const ShownObjects = 20

// Tell reports what letting go of objects did.
func Tell(report *progress.Resource, removal ownership.Report) {
	others := 0
	for _, ref := range removal.Removed {
		if !ref.IsCRD() && !ref.IsWebhook() {
			others++
			if others > ShownObjects {
				continue
			}
		}
		report.Emit(event.Event{Type: event.TypeObject, Object: &event.Object{Action: event.Removed, Name: ref.String()}})
	}
	if others > ShownObjects {
		report.Infof("Removed %d more objects that a run had created", others-ShownObjects)
	}
	for _, kept := range removal.Kept {
		report.Emit(event.Event{Type: event.TypeObject, Object: &event.Object{Action: event.Kept, Name: kept.Ref.String()}, Text: kept.Reason})
	}
	var rest backup.Tally
	for i, skipped := range removal.Skipped {
		if i < ShownObjects {
			report.Warnf("skipped the finalizers of %s", skipped)
		} else {
			rest.Add(skipped.Kind, skipped.Namespace, skipped.Name)
		}
	}
	if rest.Total > 0 {
		report.Warnf("skipped the finalizers of %d more:\n%s", rest.Total, &rest)
	}
}
