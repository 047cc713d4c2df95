package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/runmode/internal/supervisor"
)

const probeTimeout = 4 * time.Second

// Watch keeps the cluster's state true until ctx ends, and returns an error if the cluster dies.
// When the run has lost its Lease, Watch takes it again and calls reinstall.
func (c *Cluster) Watch(ctx context.Context, reinstall func(context.Context)) error {
	ctx, cancel := context.WithCancel(ctx)
	var tasks sync.WaitGroup
	defer tasks.Wait()
	defer cancel()
	tasks.Go(func() { supervisor.Watch(ctx, c.probe, nil, c.health.probed) })
	tasks.Go(func() { c.keepLease(ctx, reinstall) })
	select {
	case <-ctx.Done():
		return nil
	case cause := <-c.Done:
		err := fmt.Errorf("%s has died: %w", c.Description, cause)
		c.health.died(err)
		return c.Report.Wrap(err)
	}
}

func (c *Cluster) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, probeTimeout, fmt.Errorf("%s gives no answer in %s", c.Description, probeTimeout))
	defer cancel()
	return c.Probe(ctx)
}

func (c *Cluster) keepLease(ctx context.Context, reinstall func(context.Context)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-c.Owner.LeaseChanged():
		}
		c.health.renewed(c.Owner.LeaseErr())
		if !errors.Is(c.Owner.LeaseErr(), ownership.ErrLeaseLost) {
			continue
		}
		c.Report.Warnf("%s: this run has lost its Lease, as happens when it is suspended for over a minute and another run takes over.\n"+
			"That run may have removed the CRDs, with their instances. This run installs everything again.", c.Report)
		err := kube.Until(ctx, 0, func(ctx context.Context) error {
			if err := c.Owner.Reacquire(ctx); err != nil {
				c.health.renewed(err)
				return kube.NotYet("%w", err)
			}
			return nil
		})
		if err != nil {
			return
		}
		c.generation.Add(1)
		reinstall(ctx)
		c.health.renewed(c.Owner.LeaseErr())
	}
}
