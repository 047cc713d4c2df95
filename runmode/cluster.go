package runmode

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/progress"
)

// cluster is an environment during a run.
type cluster struct {
	env        *model.Environment
	progress   *progress.Reporter
	once       sync.Once
	connectErr error
	// used is set once there is a connection to close.
	used atomic.Bool

	// The rest is set by connect.
	*environments.Cluster
	config  *rest.Config
	client  kubernetes.Interface
	clients *kube.Clients
	owner   *ownership.Run
	crds    *crdlifecycle.Session
}

func (c *cluster) connectOnce(ctx context.Context, app *Input) error {
	c.once.Do(func() {
		c.connectErr = c.connect(ctx, app, environments.ForRun)
		c.used.Store(c.Cluster != nil)
	})
	return c.connectErr
}

func (c *cluster) connect(ctx context.Context, app *Input, purpose environments.Purpose) (err error) {
	if c.Cluster, err = app.Connector.Connect(ctx, app.Connector.Request(ctx, c.env.Name, purpose)); err != nil {
		return err
	}
	if c.config, err = c.RESTConfig(); err != nil {
		return err
	}
	if c.clients, err = kube.NewClients(c.config); err != nil {
		return err
	}
	c.client = c.clients.Typed
	if c.owner, err = ownership.New(c.config, app.Owner); err != nil {
		return err
	}
	c.crds = crdlifecycle.Join(c.owner)
	return nil
}

// takeOver inherits what dead runs of this AppHost left. Their webhooks go now.
// Their CRDs, and so the user's resources, stay until this run ends.
func (c *cluster) takeOver(ctx context.Context) error {
	remains, err := c.owner.FindRemains(ctx, false)
	// Somebody who may not look cannot have left anything.
	if apierrors.IsForbidden(err) || (err == nil && remains.Empty()) {
		return nil
	}
	if err == nil {
		c.progress.Infof("Taking over what an earlier run left in %s", c.Description)
		var report ownership.Report
		report, err = c.owner.TakeOver(ctx, remains)
		printReport(c.progress, report)
	}
	if err != nil {
		return fmt.Errorf("environment %q: %w", c.env.Name, err)
	}
	return nil
}
