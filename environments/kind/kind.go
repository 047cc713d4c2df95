// Package kind provides clusters whose nodes are containers, through kind's Go
// API. It needs Docker, Podman or nerdctl, and leaves the user's kubeconfig alone.
package kind

import (
	"context"

	"sigs.k8s.io/kind/pkg/apis/config/defaults"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/internal/managed"
)

// Option configures a kind cluster.
type Option func(*provider)

// WithKeep leaves the cluster running when the run ends, for the next run to use.
func WithKeep() Option {
	return func(p *provider) { p.Keep = true }
}

// WithName sets the name that kind knows the cluster by. The default is made
// from the AppHost's and the environment's. A cluster that already has the name
// is used as it is, and no run removes it.
func WithName(name string) Option {
	return func(p *provider) { p.SetName(name) }
}

// WithNodeImage sets the node image of a new cluster, and so its Kubernetes
// version. APPHOST_KIND_IMAGE overrides it.
func WithNodeImage(image string) Option {
	return func(p *provider) { p.SetImage(image) }
}

// AddCluster declares a kind cluster. One that a run creates is removed when
// the run ends, unless it has WithKeep or has been deployed to.
func AddCluster(host environments.Host, name string, opts ...Option) *environments.Environment {
	p := &provider{managed.Settings{Tool: "kind"}}
	for _, opt := range opts {
		opt(p)
	}
	return host.AddEnvironment(name, p)
}

type provider struct{ managed.Settings }

func (p *provider) Connect(ctx context.Context, req environments.Request) (*environments.Cluster, error) {
	return p.Settings.Connect(ctx, req, p.driver(ctx, req))
}

func (p *provider) Kept(ctx context.Context, req environments.Request) (*environments.KeptCluster, error) {
	return p.Settings.Kept(ctx, req, p.driver(ctx, req))
}

func (p *provider) driver(ctx context.Context, req environments.Request) func(name string) (managed.Driver, error) {
	return func(name string) (managed.Driver, error) {
		engine, err := findEngine(ctx)
		return &cluster{name: name, image: p.Image(defaults.Image), engine: engine, report: req.Progress}, err
	}
}
