package kind

import (
	"bytes"
	"context"
	"strings"
	"sync"

	"k8s.io/client-go/rest"

	"github.com/operatorhost/operatorhost/environments"
)

// ForContext returns the provider for a context in the user's kubeconfig. If
// that is a "kind-" context whose cluster is on this machine, images are loaded
// into its nodes and need no registry. It never creates or removes a cluster.
// An empty name means the current context, if that is a known local cluster.
func ForContext(contextName string) environments.Provider {
	if contextName == "" {
		return &contextProvider{kubeconfig: environments.NewKubeconfig()}
	}
	return &contextProvider{kubeconfig: environments.NewKubeconfig(environments.WithContext(contextName))}
}

type contextProvider struct {
	kubeconfig environments.Provider
	// matched holds the clusters found on this machine, by authority. A deploy connects twice, and asking Docker is slow.
	matched sync.Map
}

// Validate reports a context that has no name.
func (p *contextProvider) Validate() error {
	return p.kubeconfig.(interface{ Validate() error }).Validate()
}

func (p *contextProvider) Connect(ctx context.Context, req environments.Request) (*environments.Cluster, error) {
	connected, err := p.kubeconfig.Connect(ctx, req)
	if err != nil {
		return nil, err
	}
	name, ok := strings.CutPrefix(connected.Kubeconfig.CurrentContext, "kind-")
	if !ok {
		return connected, nil
	}
	if c := p.match(ctx, name, connected); c != nil {
		connected.LoadImage, connected.Local = c.loadImage, true
	}
	return connected, nil
}

// match returns nil with no engine too: the cluster is then not ours to load into, but it answers all the same.
func (p *contextProvider) match(ctx context.Context, name string, connected *environments.Cluster) *cluster {
	key := name + " " + string(authority(connected))
	if known, ok := p.matched.Load(key); ok {
		return known.(*cluster)
	}
	engine, err := findEngine(ctx)
	c := &cluster{name: name, engine: engine}
	if err != nil || !c.is(connected) {
		return nil
	}
	p.matched.Store(key, c)
	return c
}

// is compares authorities, since a context may be a tunnel to another machine's cluster of the same name.
func (c *cluster) is(other *environments.Cluster) bool {
	own, err := c.kubeconfig()
	if err != nil {
		return false
	}
	ours, theirs := authority(&environments.Cluster{Kubeconfig: own}), authority(other)
	return len(ours) > 0 && bytes.Equal(ours, theirs)
}

func authority(cluster *environments.Cluster) []byte {
	config, err := cluster.RESTConfig()
	if err != nil || rest.LoadTLSFiles(config) != nil {
		return nil
	}
	return bytes.TrimSpace(config.CAData)
}
