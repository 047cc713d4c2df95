package kind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"sigs.k8s.io/kind/pkg/apis/config/defaults"

	"github.com/operatorhost/operatorhost/environments"
)

func (p *provider) Connect(ctx context.Context, req environments.Request) (*environments.Cluster, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	c := &cluster{name: p.clusterName(req), report: req.Progress}
	connected, err := p.connect(ctx, c, req.Purpose)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c, err)
	}
	return connected, nil
}

func (p *provider) connect(ctx context.Context, c *cluster, purpose environments.Purpose) (_ *environments.Cluster, err error) {
	if c.engine, err = findEngine(ctx); err != nil {
		return nil, err
	}
	claim, err := openClaim(c.name)
	if err != nil {
		return nil, err
	}
	unlock, err := claim.lockChanges(ctx, c.report)
	if err != nil {
		return nil, err
	}
	defer unlock()
	found, err := observe(ctx, c, claim)
	if err != nil {
		return nil, err
	}

	keep := p.keep || purpose == environments.ForDeploy
	switch decide(found, purpose, keep) {
	case reportMissing:
		return nil, environments.ErrNoCluster
	case reportBusy:
		return nil, errors.New("another run is using it and will remove it: stop that run, or share the cluster with kind.WithKeep()")
	case reuse:
		return c.connect(ctx)
	case reuseAndKeep:
		connected, err := c.connect(ctx)
		if err != nil {
			return nil, err
		}
		return connected, claim.keep()
	case replace:
		c.report.Infof("An earlier run was killed and left %s behind.", c)
		if err := c.remove(claim); err != nil {
			return nil, err
		}
	case create:
	}
	return p.create(ctx, c, claim, keep)
}

// state is what became of the cluster with our name.
type state int

const (
	missing   state = iota
	kept            // by us, or made by someone else
	inUse           // by the run that will remove it
	abandoned       // by a run that would have removed it
)

type action int

const (
	create action = iota
	replace
	reuse
	reuseAndKeep
	reportMissing
	reportBusy
)

func observe(ctx context.Context, c *cluster, claim *claim) (state, error) {
	nodes, err := c.inspect(ctx)
	if err != nil || len(nodes) == 0 {
		return missing, err
	}
	if !claim.covers(nodes) {
		return kept, nil
	}
	if held, err := claim.held(); err != nil || held {
		return inUse, err
	}
	return abandoned, nil
}

func decide(found state, purpose environments.Purpose, keep bool) action {
	switch existing := purpose == environments.ForExisting; {
	case found == missing && existing:
		return reportMissing
	case found == missing:
		return create
	case found == kept || existing:
		return reuse
	case found == abandoned:
		return replace
	case keep:
		return reuseAndKeep
	}
	return reportBusy
}

// create claims even a cluster that will be kept until it works, so that half of one is never kept.
func (p *provider) create(ctx context.Context, c *cluster, claim *claim, keep bool) (*environments.Cluster, error) {
	image := cmp.Or(os.Getenv("APPHOST_KIND_IMAGE"), p.image, defaults.Image)
	if err := c.engine.pull(ctx, image, c.report); err != nil {
		return nil, err
	}
	mark, err := claim.take()
	if err != nil {
		return nil, err
	}
	step := c.report.Step("Creating %s", c)
	var connected *environments.Cluster
	if err = c.create(ctx, image, mark, claim); err == nil {
		connected, err = c.connect(ctx)
	}
	if err == nil && keep {
		err = claim.keep()
	}
	if step.Done(err) != nil {
		defer claim.release()
		return nil, errors.Join(err, c.remove(claim))
	}
	if keep {
		claim.release()
		c.report.Infof("The %s is kept. To remove it: %s", c, c.removeHint())
		return connected, nil
	}
	connected.Disposable = true
	connected.Close = func(ctx context.Context) error {
		defer claim.release()
		unlock, err := claim.lockChanges(context.WithoutCancel(ctx), c.report)
		if err != nil {
			return err
		}
		defer unlock()
		if !claim.stillOurs() {
			return nil
		}
		return c.remove(claim)
	}
	return connected, nil
}
