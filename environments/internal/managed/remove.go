package managed

import (
	"context"
	"fmt"
	"time"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/operatorhost/operatorhost/environments"
)

// remove deletes the cluster if the claim covers it, and ends the claim.
func (c *cluster) remove() error {
	return c.report.Step("Removing %s", c).Done(c.removeQuietly())
}

func (c *cluster) removeQuietly() error {
	if err := c.claim.RemoveNodes(c.driver); err != nil {
		return fmt.Errorf("removing %s, which the next run or %q will try again: %w", c, c.driver.RemoveHint(), err)
	}
	return c.claim.keep()
}

// offerRemoval succeeds even if the cluster is stopped, or was never finished.
func (c *cluster) offerRemoval(ctx context.Context) (*environments.Cluster, error) {
	connected, err := c.driver.Connect(ctx)
	if err != nil || awaitReady(ctx, connected, time.Second) != nil {
		connected = &environments.Cluster{Kubeconfig: clientcmdapi.NewConfig()}
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	connected.Description, connected.Local, connected.RemoveAbandoned = c.String(), true, c.removeAbandoned
	return connected, nil
}

// removeAbandoned looks again, since a run may have started while the user was being asked.
func (c *cluster) removeAbandoned(ctx context.Context) error {
	unlock, err := c.claim.lockChanges(ctx, c.report)
	if err != nil {
		return err
	}
	defer unlock()
	switch found, err := c.observe(ctx); {
	case err != nil:
		return fmt.Errorf("%s: %w", c, err)
	case found == missing:
		return nil
	case found != abandoned:
		return fmt.Errorf("%s is no longer abandoned, so it was left alone: a newer run or deploy has replaced it", c)
	}
	return c.removeQuietly() // the caller shows the step
}
