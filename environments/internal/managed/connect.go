package managed

import (
	"context"
	"errors"
	"fmt"

	"github.com/operatorhost/operatorhost/environments"
)

// cluster is the cluster of one name, which may not exist.
type cluster struct {
	driver Driver
	claim  *Claim
	report *environments.Progress
}

func (c *cluster) String() string { return c.claim.what }

// Connect answers a request, with the driver that open returns for the cluster's name.
func (s *Settings) Connect(ctx context.Context, req environments.Request, open func(name string) (Driver, error)) (_ *environments.Cluster, err error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	name := s.clusterName(req)
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", describe(s.Tool, name), err)
		}
	}()
	c, err := s.open(req, open)
	if err != nil {
		return nil, err
	}
	unlock, err := c.claim.lockChanges(ctx, c.report)
	if err != nil {
		return nil, err
	}
	defer unlock()
	found, err := c.observe(ctx)
	if err != nil {
		return nil, err
	}

	keep := s.Keep || req.Purpose == environments.ForDeploy
	switch decide(found, req.Purpose, keep) {
	case reportMissing:
		return nil, environments.ErrNoCluster
	case reportBusy:
		return nil, fmt.Errorf("another run is using it and will remove it: stop that run, or share the cluster with %s.WithKeep()", s.Tool)
	case reuse:
		return c.connect(ctx)
	case offerRemoval:
		return c.offerRemoval(ctx)
	case reuseAndKeep:
		connected, err := c.connect(ctx)
		if err != nil {
			return nil, err
		}
		return connected, c.claim.keep()
	case replace:
		c.report.Infof("An earlier run was killed and left %s behind.", c)
		if err := c.remove(); err != nil {
			return nil, err
		}
	case create:
	}
	return c.create(ctx, keep)
}

func (s *Settings) open(req environments.Request, open func(name string) (Driver, error)) (*cluster, error) {
	name := s.clusterName(req)
	driver, err := open(name)
	if err != nil {
		return nil, err
	}
	claim, err := openClaim(s.Tool, name)
	return &cluster{driver: driver, claim: claim, report: req.Progress}, err
}

func (c *cluster) observe(ctx context.Context) (state, error) {
	nodes, err := c.driver.Inspect(ctx)
	if err != nil || len(nodes) == 0 {
		return missing, err
	}
	if !c.claim.covers(nodes) {
		return kept, nil
	}
	if held, err := c.claim.held(); err != nil || held {
		return inUse, err
	}
	return abandoned, nil
}

func (c *cluster) connect(ctx context.Context) (*environments.Cluster, error) {
	connected, err := c.driver.Connect(ctx)
	if err != nil {
		return nil, err
	}
	connected.Description, connected.Local = c.String(), true
	if err := awaitReady(ctx, connected, readyTimeout); err != nil {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, fmt.Errorf("its API server is not ready after a minute (%w): if that lasts, remove it with %q", err, c.driver.RemoveHint())
	}
	return connected, nil
}

// create claims even a cluster that will be kept until it works, so that half of one is never kept.
func (c *cluster) create(ctx context.Context, keep bool) (*environments.Cluster, error) {
	if err := c.driver.Pull(ctx); err != nil {
		return nil, err
	}
	err := c.claim.take()
	if err != nil {
		return nil, err
	}
	step := c.report.Step("Creating %s", c)
	var connected *environments.Cluster
	if err = c.driver.Create(ctx, c.claim); err == nil {
		connected, err = c.connect(ctx)
	}
	if err == nil && keep {
		err = c.claim.keep()
	}
	if step.Done(err) != nil {
		defer c.claim.release()
		return nil, errors.Join(err, c.remove())
	}
	if keep {
		c.claim.release()
		c.report.Infof("The %s is kept. To remove it, use the command that \"apphost clean\" prints, or: %s", c, c.driver.RemoveHint())
		return connected, nil
	}
	connected.Disposable = true
	connected.Close = func(ctx context.Context) error {
		defer c.claim.release()
		unlock, err := c.claim.lockChanges(context.WithoutCancel(ctx), c.report)
		if err != nil {
			return err
		}
		defer unlock()
		if !c.claim.stillOurs() {
			return nil
		}
		return c.remove()
	}
	return connected, nil
}
