package helm

import (
	"context"
	"fmt"
	"sync"
	"time"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

const pollInterval = 100 * time.Millisecond

// nameFieldManager uses the helm program's name, so that Helm 4 can take over the fields with no conflict.
var nameFieldManager = sync.OnceFunc(func() { kube.ManagedFieldsManager = "helm" })

func (c Client) open() (*action.Configuration, *kubeClient, error) {
	nameFieldManager()
	client, err := discovery.NewDiscoveryClientForConfig(c.Config)
	if err != nil {
		return nil, nil, err
	}
	config := &action.Configuration{}
	if err := config.Init(getter{c, memory.NewMemCacheClient(client)}, c.Namespace, "secret", discard); err != nil {
		return nil, nil, err
	}
	wrapped := &kubeClient{Client: config.KubeClient.(*kube.Client)}
	wrapped.Namespace = c.Namespace
	config.KubeClient = wrapped
	return config, wrapped, nil
}

// getter gives Helm a cluster without a kubeconfig file or a cache on disk.
type getter struct {
	client    Client
	discovery discovery.CachedDiscoveryInterface
}

func (g getter) ToRESTConfig() (*rest.Config, error) { return rest.CopyConfig(g.client.Config), nil }

func (g getter) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return g.discovery, nil
}

func (g getter) ToRESTMapper() (meta.RESTMapper, error) {
	return restmapper.NewDeferredDiscoveryRESTMapper(g.discovery), nil
}

func (g getter) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	return clientcmd.NewDefaultClientConfig(*clientcmdapi.NewConfig(),
		&clientcmd.ConfigOverrides{Context: clientcmdapi.Context{Namespace: g.client.Namespace}})
}

// kubeClient is Helm's, with waits that can be cancelled and no way to delete a CRD or a namespace.
type kubeClient struct {
	*kube.Client
	wait, waitForDelete func(kube.ResourceList, time.Duration) error
	deleteErrors        []error
	// freezeCRDs leaves CRDs out of an update altogether.
	freezeCRDs bool
}

func (k *kubeClient) Update(original, target kube.ResourceList, force bool) (*kube.Result, error) {
	if k.freezeCRDs {
		target = target.Filter(func(r *resource.Info) bool { return r.Mapping.GroupVersionKind.Kind != "CustomResourceDefinition" })
	}
	// Helm deletes what only the original has.
	return k.Client.Update(append(original.Intersect(target), removable(original.Difference(target))...), target, force)
}

func (k *kubeClient) Wait(resources kube.ResourceList, timeout time.Duration) error {
	return k.wait(resources, timeout)
}

func (k *kubeClient) WaitForDelete(resources kube.ResourceList, timeout time.Duration) error {
	if k.waitForDelete == nil {
		return k.Client.WaitForDelete(resources, timeout)
	}
	return k.waitForDelete(removable(resources), timeout)
}

func (k *kubeClient) DeleteWithPropagationPolicy(resources kube.ResourceList, policy metav1.DeletionPropagation) (*kube.Result, []error) {
	result := &kube.Result{}
	if resources = removable(resources); len(resources) > 0 {
		result, k.deleteErrors = k.Client.DeleteWithPropagationPolicy(resources, policy)
	}
	return result, k.deleteErrors
}

// removable leaves out the kinds whose deletion takes other people's objects with it.
func removable(resources kube.ResourceList) kube.ResourceList {
	var others kube.ResourceList
	for _, r := range resources {
		if kind := r.Mapping.GroupVersionKind.Kind; kind != "CustomResourceDefinition" && kind != "Namespace" {
			others = append(others, r)
		}
	}
	return others
}

func (k *kubeClient) waiter(ctx context.Context, ready func(context.Context) (bool, error)) func(kube.ResourceList, time.Duration) error {
	return func(resources kube.ResourceList, timeout time.Duration) error {
		clients, err := k.Factory.KubernetesClientSet()
		if err != nil {
			return err
		}
		checker := kube.NewReadyChecker(clients, discard, kube.PausedAsReady(true))
		return poll(ctx, timeout, func(ctx context.Context) (bool, error) {
			if ok, err := ready(ctx); !ok || err != nil {
				return false, err
			}
			for ; len(resources) > 0; resources = resources[1:] {
				switch resources[0].Mapping.GroupVersionKind.Kind {
				case "CustomResourceDefinition", "StatefulSet", "DaemonSet":
					if ok, err := checker.IsReady(ctx, resources[0]); !ok || err != nil {
						return false, err
					}
				}
			}
			return true, nil
		})
	}
}

func deletionWaiter(ctx context.Context) func(kube.ResourceList, time.Duration) error {
	return func(resources kube.ResourceList, timeout time.Duration) error {
		err := poll(ctx, timeout, func(context.Context) (bool, error) {
			for ; len(resources) > 0; resources = resources[1:] {
				if err := resources[0].Get(); !apierrors.IsNotFound(err) {
					return false, err
				}
			}
			return true, nil
		})
		if err != nil && len(resources) > 0 {
			return fmt.Errorf("waiting for %s to go: %w", resources[0].ObjectName(), err)
		}
		return err
	}
}

func poll(ctx context.Context, timeout time.Duration, done wait.ConditionWithContextFunc) error {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, ErrNotReady)
	defer cancel()
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, done)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
