package helm

import (
	"context"
	"net/http"
	"sync"

	"helm.sh/helm/v3/pkg/action"
	helmkube "helm.sh/helm/v3/pkg/kube"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/operatorhost/operatorhost/internal/helm/helmmark"
)

var nameFieldManager = sync.OnceFunc(func() { helmkube.ManagedFieldsManager = helmmark.FieldManager })

// openForReading returns a configuration whose every request ends with ctx.
func (c Client) openForReading(ctx context.Context) (*action.Configuration, error) {
	config := rest.CopyConfig(c.Cluster.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return boundTransport{ctx, next} })
	return configure(config, c.Namespace, &kubeClient{ctx: ctx})
}

// openForWriting returns a configuration in which ctx ends the waits, and only those requests that hang.
// Helm then records the failure, where a cancelled write would leave the release pending.
func (c Client) openForWriting(ctx context.Context, client *kubeClient) (*action.Configuration, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	client.ctx, client.spared = ctx, c.Spared
	config := rest.CopyConfig(c.Cluster.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return gracefulTransport{ctx, next} })
	return configure(config, c.Namespace, client)
}

func configure(cluster *rest.Config, namespace string, client *kubeClient) (*action.Configuration, error) {
	nameFieldManager()
	kinds, err := discovery.NewDiscoveryClientForConfig(cluster)
	if err != nil {
		return nil, err
	}
	config := &action.Configuration{}
	if err := config.Init(getter{cluster, namespace, memory.NewMemCacheClient(kinds)}, namespace, "secret", discard); err != nil {
		return nil, err
	}
	client.Client = config.KubeClient.(*helmkube.Client)
	client.Namespace = namespace
	config.KubeClient = client
	return config, nil
}

// getter gives Helm a cluster without a kubeconfig file or a cache on disk.
type getter struct {
	config    *rest.Config
	namespace string
	discovery discovery.CachedDiscoveryInterface
}

func (g getter) ToRESTConfig() (*rest.Config, error) { return rest.CopyConfig(g.config), nil }

func (g getter) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return g.discovery, nil
}

func (g getter) ToRESTMapper() (meta.RESTMapper, error) {
	return restmapper.NewDeferredDiscoveryRESTMapper(g.discovery), nil
}

func (g getter) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	return clientcmd.NewDefaultClientConfig(*clientcmdapi.NewConfig(),
		&clientcmd.ConfigOverrides{Context: clientcmdapi.Context{Namespace: g.namespace}})
}
