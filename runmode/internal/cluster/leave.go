package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/progress"
)

// cleanupTimeout bounds each stage of teardown that talks to a cluster.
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
	ctx, cancel := context.WithTimeout(ctx, cleanupTimeout)
	defer cancel()
	// What fails here is tried again, and reported, by Leave.
	removal, _ := c.Owner.ReleaseWebhooks(ctx)
	Tell(c.Report, removal)
}

// Leave removes what the run made, and closes the connection.
func (c *Cluster) Leave(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, cleanupTimeout)
	defer cancel()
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
		err = cmp.Or(err, closeErr)
	}
	Tell(c.Report, removal)
	closeErr := c.Close(ctx)
	c.health.unused(errors.New("the run has left it"))
	if err == nil || c.Disposable {
		return closeErr
	}
	err = fmt.Errorf("cleaning up %s: %w\nthe next run, or \"apphost clean\", removes what is left", c.Description, err)
	return errors.Join(err, closeErr)
}

// Tell reports what letting go of objects did.
func Tell(report *progress.Resource, removal ownership.Report) {
	for _, ref := range removal.Removed {
		report.Emit(event.Event{Type: event.TypeObject, Object: &event.Object{Action: event.Removed, Name: ref.String()}})
	}
	for _, kept := range removal.Kept {
		report.Emit(event.Event{Type: event.TypeObject, Object: &event.Object{Action: event.Kept, Name: kept.Ref.String()}, Text: kept.Reason})
	}
	for _, skipped := range removal.Skipped {
		report.Warnf("skipped the finalizers of %s", skipped)
	}
}
