package install

import (
	"context"
	"fmt"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/runmode/internal/account"
	"github.com/operatorhost/operatorhost/runmode/internal/apiproxy"
	"github.com/operatorhost/operatorhost/runmode/internal/cluster"
	"github.com/operatorhost/operatorhost/runmode/internal/rights"
)

// Access is how an operator's process reaches its cluster: with the user's rights, or with those of its service account.
type Access struct {
	// Kubeconfig is the path of the process's own file, which has one context.
	Kubeconfig string
	// Observers see the process's requests. With none, and with the user's rights, the kubeconfig leads straight to the cluster.
	Observers []apiproxy.Observer
	// Denied is told of each right that the service account is refused.
	Denied func(rights.Right)

	cluster   *cluster.Cluster
	name      string
	asAccount bool
	account   *account.Account
	// proxy acts with the user's rights. It is started when it is first asked for.
	proxy *apiproxy.Proxy
}

func (a *Access) apply(ctx context.Context, p *project.Project) error {
	config, err := a.config(ctx, p)
	if err != nil {
		return err
	}
	return cluster.SaveKubeconfig(a.Kubeconfig, config)
}

func (a *Access) config(ctx context.Context, p *project.Project) (_ *clientcmdapi.Config, err error) {
	switch {
	case a.asAccount:
		if a.account == nil {
			a.account, err = account.Start(ctx, account.Input{
				Config: a.cluster.Clients.Config, Owner: a.cluster.Owner, Name: a.name, Denied: a.Denied, Observers: a.Observers,
			})
			if err != nil {
				return nil, err
			}
		}
		return a.account.Proxy().Kubeconfig(a.name, p.Namespace), a.account.Apply(ctx, p)
	case len(a.Observers) > 0:
		proxy, err := a.Proxy(ctx)
		if err != nil {
			return nil, fmt.Errorf("opening a local address for its requests: %w; pass --no-activity to run without it", err)
		}
		return proxy.Kubeconfig(a.cluster.Name, p.Namespace), nil
	}
	config := clientcmdapi.NewConfig()
	return config, cluster.AddContext(config, a.cluster, p.Namespace)
}

// Proxy returns a local address that leads where the kubeconfig does, with the same rights. It follows an install.
func (a *Access) Proxy(ctx context.Context) (_ *apiproxy.Proxy, err error) {
	if a.account != nil {
		return a.account.Proxy(), nil
	}
	if a.proxy == nil {
		a.proxy, err = apiproxy.Start(ctx, apiproxy.Input{Config: a.cluster.Clients.Config, Observers: a.Observers})
	}
	return a.proxy, err
}

func (a *Access) close() {
	if a.proxy != nil {
		a.proxy.Close()
	}
	if a.account != nil {
		a.account.Close()
	}
}
