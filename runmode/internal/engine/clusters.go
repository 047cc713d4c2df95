package engine

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/store"
	"github.com/operatorhost/operatorhost/internal/wire"
	"github.com/operatorhost/operatorhost/runmode/internal/cluster"
)

// clusters connects to each environment when it is first needed, and watches it from then on.
type clusters struct {
	all        []*cluster.Cluster
	dir        string
	background *tasks
	// fail ends the run.
	fail func(error)
	// reinstall is called with an environment's name after the run has lost its Lease there.
	reinstall func(ctx context.Context, environment string)

	mu   sync.Mutex
	used []*cluster.Cluster
}

func newClusters(in *Input, dir string, background *tasks, fail func(error)) *clusters {
	cs := &clusters{dir: dir, background: background, fail: fail}
	for _, env := range in.Environments {
		cs.all = append(cs.all, cluster.New(env.Name, in.App, in.Console, func(ctx context.Context) (*environments.Cluster, error) {
			return in.Connector.Connect(ctx, in.Connector.Request(ctx, env.Name, environments.ForRun))
		}))
	}
	return cs
}

func (cs *clusters) named(environment string) *cluster.Cluster {
	return cs.all[slices.IndexFunc(cs.all, func(c *cluster.Cluster) bool { return c.Name == environment })]
}

// connected returns the clusters that the run uses, in the order of their declaration.
func (cs *clusters) connected() []*cluster.Cluster {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(cs.all), func(c *cluster.Cluster) bool { return !slices.Contains(cs.used, c) })
}

func (cs *clusters) connect(ctx context.Context, environment string) error {
	c := cs.named(environment)
	if err := c.Connect(ctx); err != nil {
		return err
	}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if slices.Contains(cs.used, c) {
		return nil
	}
	cs.used = append(cs.used, c)
	cs.background.run(func(ctx context.Context) {
		if err := c.Watch(ctx, func(ctx context.Context) { cs.reinstall(ctx, environment) }); err != nil {
			cs.fail(err)
		}
	})
	return nil
}

// kubeconfig answers a placeholder, and for that connects even to an environment that nothing runs against.
func (cs *clusters) kubeconfig(ctx context.Context, ref wire.Ref) (string, error) {
	if err := cs.connect(ctx, ref.Name); err != nil {
		return "", err
	}
	data, err := cluster.FlatKubeconfig(cs.named(ref.Name))
	if err != nil || ref.Field == wire.Kubeconfig {
		return string(data), err
	}
	path := filepath.Join(cs.dir, "environments", ref.Name)
	return path, store.WriteFile(path, data)
}
