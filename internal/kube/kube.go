// Package kube creates objects that are missing from a cluster.
package kube

import (
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/ownership"
)

// EnsureNamespace creates a namespace that is missing, and never changes one that is there.
func EnsureNamespace(ctx context.Context, client kubernetes.Interface, name string, labels map[string]string) error {
	namespaces := client.CoreV1().Namespaces()
	found, err := namespaces.Get(ctx, name, metav1.GetOptions{})
	switch {
	case err == nil && found.DeletionTimestamp != nil:
		return fmt.Errorf("the namespace %q is being deleted: wait until it has gone, or name another", name)
	case apierrors.IsNotFound(err):
		_, err = namespaces.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}, metav1.CreateOptions{})
	case apierrors.IsForbidden(err):
		// Somebody confined to a namespace often may not read the object itself.
		return nil
	}
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("creating the namespace %q: %w", name, err)
	}
	return nil
}

// Creator creates objects of any kind.
type Creator struct {
	client  kubernetes.Interface
	objects dynamic.Interface
	mapper  *restmapper.DeferredDiscoveryRESTMapper
}

// NewCreator does no I/O.
func NewCreator(config *rest.Config, client kubernetes.Interface) (*Creator, error) {
	objects, err := dynamic.NewForConfig(config)
	return &Creator{client: client, objects: objects, mapper: restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(client.Discovery()))}, err
}

// patience is how long an object waits for its kind to be served and its webhook to answer.
const patience = 15 * time.Second

// Create makes an object that is missing, and its namespace, which is the given one unless
// it has its own. With an owner, the object lasts as long as that run. A namespace always stays.
func (c *Creator) Create(ctx context.Context, o *manifest.Object, namespace string, owner *ownership.Run, existing ownership.Existing) (created bool, err error) {
	_ = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		created, err = c.create(ctx, o.Clone(), namespace, owner, existing)
		return !meta.IsNoMatchError(err) && !apierrors.IsInternalError(err) && !apierrors.IsServiceUnavailable(err), nil
	})
	if err != nil {
		return false, fmt.Errorf("%s: %w", o.Source, err)
	}
	return created, nil
}

func (c *Creator) create(ctx context.Context, o *manifest.Object, namespace string, owner *ownership.Run, existing ownership.Existing) (bool, error) {
	if o.Is(manifest.Namespace) {
		return false, EnsureNamespace(ctx, c.client, o.GetName(), o.GetLabels())
	}
	mapping, err := c.mapper.RESTMapping(o.GroupKind(), o.GroupVersionKind().Version)
	if err != nil {
		c.mapper.Reset()
		return false, err
	}
	if mapping.Scope.Name() != meta.RESTScopeNameNamespace {
		o.SetNamespace("")
	} else {
		o.SetNamespace(cmp.Or(o.GetNamespace(), namespace))
		if err := EnsureNamespace(ctx, c.client, o.GetNamespace(), nil); err != nil {
			return false, err
		}
	}
	if owner != nil {
		return owner.Ensure(ctx, ownership.RefTo(mapping.Resource, o.GetNamespace(), o.GetName()), &o.Unstructured, existing)
	}
	client := c.objects.Resource(mapping.Resource).Namespace(o.GetNamespace())
	if _, err = client.Get(ctx, o.GetName(), metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		return false, err
	}
	_, err = client.Create(ctx, &o.Unstructured, metav1.CreateOptions{FieldManager: ownership.FieldManager})
	return err == nil, err
}

// Serves reports whether clients can find a CRD's resource, which comes a moment after it is Established.
func (c *Creator) Serves(crd string) bool {
	_, err := c.mapper.KindsFor(schema.ParseGroupResource(crd).WithVersion(""))
	if err != nil {
		c.mapper.Reset()
	}
	return err == nil
}
