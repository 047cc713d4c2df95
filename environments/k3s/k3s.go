// Package k3s provides a k3s cluster in one container, through Testcontainers'
// k3s module. It needs Docker, and leaves the user's kubeconfig alone.
package k3s

import (
	"context"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/internal/managed"
)

const defaultImage = "rancher/k3s:v1.34.1-k3s1"

// Option configures a k3s cluster.
type Option func(*provider)

// WithKeep leaves the cluster running when the run ends, for the next run to use.
func WithKeep() Option {
	return func(p *provider) { p.Keep = true }
}

// WithName names the cluster, whose container is then "k3s-<name>". The default
// is made from the AppHost's and the environment's. A cluster that already has
// the name is used as it is, and no run removes it.
func WithName(name string) Option {
	return func(p *provider) { p.SetName(name) }
}

// WithNodeImage sets the image of a new cluster, and so its Kubernetes version.
// APPHOST_K3S_IMAGE overrides it.
func WithNodeImage(image string) Option {
	return func(p *provider) { p.SetImage(image) }
}

// AddCluster declares a k3s cluster. One that a run creates is removed when
// the run ends, unless it has WithKeep or has been deployed to.
func AddCluster(host environments.Host, name string, opts ...Option) *environments.Environment {
	p := &provider{managed.Settings{Tool: "k3s"}}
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
		docker, err := findDocker(ctx)
		// The name is a stored format: changing it would strand kept clusters.
		return &node{name: "k3s-" + name, image: p.Image(defaultImage), docker: docker, report: req.Progress}, err
	}
}
