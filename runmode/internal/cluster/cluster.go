// Package cluster is a run's presence in an environment's cluster: connecting, taking over
// from dead runs, watching the cluster's health and the run's Lease, and leaving.
package cluster

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/backup"
	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/progress"
)

// Cluster is one environment during a run. Only Name and Report may be used before Connect has succeeded.
type Cluster struct {
	Name   string
	Report *progress.Resource

	*environments.Cluster
	Clients *kube.Clients
	Owner   *ownership.Run
	CRDs    *crdlifecycle.Session
	// Saved is where objects go before the run deletes or prunes them.
	Saved backup.Store
	// guard is nil for a throw-away cluster.
	guard *Guard

	connecting sync.Mutex
	connect    func(context.Context) (*environments.Cluster, error)
	app        *model.App
	user       *console.Console
	health     health
	generation atomic.Int64
}

// New does no I/O.
func New(name string, app *model.App, user *console.Console, connect func(context.Context) (*environments.Cluster, error)) *Cluster {
	report := user.Progress.Resource(event.KindCluster, name)
	return &Cluster{Name: name, Report: report, connect: connect, app: app, user: user, health: health{report: report, name: name}}
}

// Connect reaches the cluster, unless that has been done.
func (c *Cluster) Connect(ctx context.Context) error {
	c.connecting.Lock()
	defer c.connecting.Unlock()
	if c.Cluster != nil {
		return nil
	}
	c.health.connecting()
	connected, err := c.connect(ctx)
	if err == nil {
		if err = c.attach(connected); err != nil {
			err = errors.Join(c.Report.Wrap(err), connected.Close(context.WithoutCancel(ctx)))
		}
	}
	if err != nil {
		c.health.unused(err)
		return err
	}
	c.health.connected(c.Description)
	return nil
}

func (c *Cluster) attach(connected *environments.Cluster) error {
	config, err := connected.RESTConfig()
	if err != nil {
		return err
	}
	if c.Clients, err = kube.NewClients(config); err != nil {
		return err
	}
	if c.Owner, err = ownership.New(config, c.app.Owner); err != nil {
		return err
	}
	c.Cluster, c.CRDs = connected, crdlifecycle.Join(c.Owner)
	c.Saved = backup.Store{
		StateDir: c.app.StateDir, HostFlags: c.user.HostFlags, Environment: c.Name, Cluster: c.Description,
		Clients: c.Clients, Progress: c.user.Progress,
	}
	if c.Disposable {
		return nil
	}
	c.guard = NewGuard(c.Saved, backup.Run)
	c.Owner.Guard = c.guard
	if !c.Local {
		c.guard.user = c.user
	}
	return nil
}

// UseNamespace notes that an operator runs in a namespace. Start-up calls it before anything is installed.
func (c *Cluster) UseNamespace(name string) {
	c.Owner.UseNamespaces(name)
	if c.guard != nil {
		c.guard.namespaces = append(c.guard.namespaces, name)
	}
}

// MayDelete saves the instances of CRDs that are about to lose them, and fails if they must stay.
func (c *Cluster) MayDelete(ctx context.Context, crds []*kube.CRD) error {
	if c.guard == nil || len(crds) == 0 {
		return nil
	}
	return c.guard.Approve(ctx, crds)
}

// Generation grows each time that the run has had to take its Lease again. What was installed in an earlier one may be gone.
func (c *Cluster) Generation() int64 { return c.generation.Load() }

// TakeOver inherits what dead runs of this AppHost left. Their webhooks go now.
// Their CRDs, and so the user's resources, stay until this run ends.
func (c *Cluster) TakeOver(ctx context.Context) error {
	remains, err := c.Owner.FindRemains(ctx, false)
	// Somebody who may not look cannot have left anything.
	if apierrors.IsForbidden(err) || (err == nil && remains.Empty()) {
		return nil
	}
	if err != nil {
		return c.Report.Wrap(err)
	}
	c.Report.Infof("Taking over what an earlier run left in %s", c.Description)
	removal, err := c.Owner.TakeOver(ctx, remains)
	Tell(c.Report, removal)
	return c.Report.Wrap(err)
}
