// Package kube is the one layer over a cluster's API. It holds the clients
// ([Clients]), the one way to wait ([Until]), and the chores that runs, deploys
// and destroys share: namespaces, CRDs and their instances, and testing that
// the API server can call a webhook ([WebhookProbe]).
//
// It does not know who owns an object. Package ownership builds that on top.
package kube

import (
	"context"
	"fmt"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

// Clients are the clients of one cluster. They are safe for concurrent use.
type Clients struct {
	Config  *rest.Config
	Typed   kubernetes.Interface
	Dynamic dynamic.Interface
	// Metadata reads and patches any kind without its content.
	Metadata metadata.Interface
	CRDs     apiextensions.CustomResourceDefinitionInterface
	// Mapper caches discovery. Mapping refreshes it when a kind is missing.
	Mapper meta.ResettableRESTMapperWithContext
}

// NewClients does no I/O.
func NewClients(config *rest.Config) (*Clients, error) {
	typed, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	objects, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	partial, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	extensions, err := apiextensions.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &Clients{
		Config: config, Typed: typed, Dynamic: objects, Metadata: partial, CRDs: extensions.CustomResourceDefinitions(),
		Mapper: restmapper.NewDeferredDiscoveryRESTMapperWithContext(memory.NewMemCacheClientWithContext(typed.Discovery())),
	}, nil
}

// Mapping returns the resource and the scope of a kind. For a kind that the
// cluster does not serve, the error satisfies meta.IsNoMatchError.
func (c *Clients) Mapping(ctx context.Context, kind schema.GroupVersionKind) (*meta.RESTMapping, error) {
	mapping, err := c.Mapper.RESTMappingWithContext(ctx, kind.GroupKind(), kind.Version)
	if meta.IsNoMatchError(err) {
		// The kind's CRD may be newer than the cache.
		c.Mapper.ResetWithContext(ctx)
		return c.Mapper.RESTMappingWithContext(ctx, kind.GroupKind(), kind.Version)
	}
	return mapping, err
}

// For returns the client for an object's kind and namespace.
func (c *Clients) For(ctx context.Context, o *manifest.Object) (dynamic.ResourceInterface, error) {
	mapping, err := c.Mapping(ctx, o.GroupVersionKind())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o, err)
	}
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		return c.Dynamic.Resource(mapping.Resource), nil
	}
	return c.Dynamic.Resource(mapping.Resource).Namespace(o.GetNamespace()), nil
}

// Get returns the cluster's copy of an object, or nil if it has none.
func (c *Clients) Get(ctx context.Context, o *manifest.Object) (*unstructured.Unstructured, error) {
	client, err := c.For(ctx, o)
	if err != nil {
		return nil, err
	}
	live, err := client.Get(ctx, o.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", o, err)
	}
	return live, nil
}

// IgnoreNotFound returns nil for an error that says that an object does not exist.
func IgnoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// IsRace reports whether a write failed because another came first, so that reading again and retrying can succeed.
func IsRace(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
