package runmode

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/progress"
)

// cleanupTimeout bounds each stage of teardown that talks to a cluster.
const cleanupTimeout = 2 * time.Minute

// teardown undoes as much of a start as happened. A stage that fails does not stop the next.
func (r *run) teardown(ctx context.Context) error {
	connected := r.connected()
	return errors.Join(
		each(r.operators, func(o *operator) error { o.runFinalizers(ctx); return nil }),
		// Before the operators stop, or the cluster would call a process that has gone.
		each(connected, func(c *cluster) error { return c.removeWebhooks(ctx) }),
		each(r.members, stopInTurn),
		each(connected, func(c *cluster) error { return c.leave(ctx) }),
	)
}

// stopInTurn stops a member after those that wait for it, and after the operators that only refer to it.
func stopInTurn(m member) error {
	n := m.base()
	before := n.dependents()
	for _, o := range n.run.operators {
		// One that waits for something might be waiting for that operator.
		if len(n.waits) == 0 && slices.Contains(o.References, n.name) {
			before = append(before, o.node)
		}
	}
	for _, other := range before {
		<-other.closed
	}
	m.close()
	close(n.closed)
	return nil
}

// each works on all items at once, and waits for all.
func each[T any](items []T, do func(T) error) error {
	errs := make([]error, len(items))
	var wg sync.WaitGroup
	for i, item := range items {
		wg.Go(func() { errs[i] = do(item) })
	}
	wg.Wait()
	return errors.Join(errs...)
}

func (c *cluster) removeWebhooks(ctx context.Context) error {
	if c.owner == nil || c.Disposable {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, cleanupTimeout)
	defer cancel()
	// What fails here is tried again, and reported, by leave.
	report, _ := c.owner.ReleaseWebhooks(ctx)
	printReport(c.progress, report)
	return nil
}

func (c *cluster) leave(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, cleanupTimeout)
	defer cancel()
	var err error
	switch {
	case c.owner == nil:
	case c.Disposable:
		printReport(c.progress, c.owner.Abandon(ctx))
	default:
		var report ownership.Report
		if report, err = c.owner.Close(ctx); err != nil {
			err = fmt.Errorf("cleaning up %s: %w\nthe next run, or \"apphost clean\", removes what is left", c.Description, err)
		}
		printReport(c.progress, report)
	}
	return errors.Join(err, c.Close(ctx))
}

func printReport(p *progress.Reporter, report ownership.Report) {
	for _, ref := range report.Removed {
		p.Infof("Removed %s", ref)
	}
	for _, kept := range report.Kept {
		p.Infof("Kept %s: %s", kept.Ref, kept.Reason)
	}
	for _, skipped := range report.Skipped {
		p.Warnf("skipped the finalizers of %s", skipped)
	}
}
