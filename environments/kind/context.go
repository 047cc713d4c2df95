package kind

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/client-go/rest"

	"github.com/operatorhost/operatorhost/environments"
)

// ForContext returns the provider for a context in the user's kubeconfig. If
// that is a "kind-" context whose cluster is on this machine, images are loaded
// into its nodes and need no registry. It never creates or removes a cluster.
func ForContext(name string, opts ...environments.Option) environments.Provider {
	return &contextProvider{kubeconfig: environments.NewKubeconfig(append(slices.Clip(opts), environments.WithContext(name))...), named: true}
}

// ForCurrentContext is ForContext for the current context, if that is a known local cluster.
func ForCurrentContext(opts ...environments.Option) environments.Provider {
	return &contextProvider{kubeconfig: environments.NewKubeconfig(opts...)}
}

type contextProvider struct {
	kubeconfig environments.Provider
	named      bool
	// matched holds the clusters found on this machine, by authority. A deploy connects twice, and asking Docker is slow.
	matched sync.Map
}

// Validate reports a context that has no name.
func (p *contextProvider) Validate() error {
	return p.kubeconfig.(environments.Validator).Validate()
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
	switch c, same := p.match(ctx, name, connected); {
	case same:
		connected.LoadImage, connected.Local = c.loadImage, true
	case c != nil && !p.named:
		return nil, fmt.Errorf("the current %s does not lead to this machine's %s, so it may be a tunnel: "+
			"to use it all the same, name it with --context or kind.ForContext", connected.Description, c)
	case c != nil:
		connected.Local = false
	}
	return connected, nil
}

// match returns this machine's cluster of that name, if it has one, and whether that is the connected one.
// It compares authorities, since a context may be a tunnel to another machine's cluster of the same name.
func (p *contextProvider) match(ctx context.Context, name string, connected *environments.Cluster) (c *cluster, same bool) {
	theirs := authority(connected)
	key := name + " " + string(theirs)
	if known, ok := p.matched.Load(key); ok {
		return known.(*cluster), true
	}
	engine, err := findEngine(ctx)
	if err != nil {
		return nil, false
	}
	c = &cluster{name: name, engine: engine}
	own, err := c.kubeconfig()
	if err != nil {
		return nil, false
	}
	same = len(theirs) > 0 && bytes.Equal(theirs, authority(&environments.Cluster{Kubeconfig: own}))
	if same {
		p.matched.Store(key, c)
	}
	return c, same
}

func authority(cluster *environments.Cluster) []byte {
	config, err := cluster.RESTConfig()
	if err != nil || rest.LoadTLSFiles(config) != nil {
		return nil
	}
	return bytes.TrimSpace(config.CAData)
}
