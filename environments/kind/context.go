package kind

import (
	"bytes"
	"context"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/operatorhost/operatorhost/environments"
)

// ForContext returns the provider for a context in the user's kubeconfig. If
// that is a "kind-" context whose cluster is on this machine, images are loaded
// into its nodes and need no registry. It never creates or removes a cluster.
// An empty name means the current context, if that is a known local cluster.
func ForContext(contextName string) environments.Provider {
	if contextName == "" {
		return contextProvider{environments.NewKubeconfig()}
	}
	return contextProvider{environments.NewKubeconfig(environments.WithContext(contextName))}
}

type contextProvider struct{ kubeconfig environments.Provider }

// Validate reports a context that has no name.
func (p contextProvider) Validate() error {
	return p.kubeconfig.(interface{ Validate() error }).Validate()
}

func (p contextProvider) Connect(ctx context.Context, req environments.Request) (*environments.Cluster, error) {
	connected, err := p.kubeconfig.Connect(ctx, req)
	if err != nil {
		return nil, err
	}
	name, ok := strings.CutPrefix(connected.Kubeconfig.CurrentContext, "kind-")
	if !ok {
		return connected, nil
	}
	// With no engine, the cluster is not ours to load into, but it answers all the same.
	if engine, err := findEngine(ctx); err == nil {
		if c := (&cluster{name: name, engine: engine}); c.is(connected) {
			connected.LoadImage, connected.Local = c.loadImage, true
		}
	}
	return connected, nil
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
