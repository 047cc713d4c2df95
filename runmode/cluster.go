package runmode

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/progress"
)

// cluster is an environment during a run.
type cluster struct {
	env      *environments.Environment
	progress *progress.Reporter

	// The rest is set by connect.
	*environments.Cluster
	config *rest.Config
	client kubernetes.Interface
	mapper *restmapper.DeferredDiscoveryRESTMapper
	owner  *ownership.Run
	crds   *crdlifecycle.Session
}

func (c *cluster) connect(ctx context.Context, app *model.App, purpose environments.Purpose) (err error) {
	if c.Cluster, err = app.Connect(ctx, c.env, purpose); err != nil {
		return err
	}
	if c.config, err = c.RESTConfig(); err != nil {
		return err
	}
	if c.client, err = kubernetes.NewForConfig(c.config); err != nil {
		return err
	}
	c.mapper = restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(c.client.Discovery()))
	if c.owner, err = ownership.New(c.config, app.Owner()); err != nil {
		return err
	}
	c.crds = crdlifecycle.Join(c.owner)
	return nil
}

// takeOver inherits what dead runs of this AppHost left. Their webhooks go now.
// Their CRDs, and so the user's resources, stay until this run ends.
func (c *cluster) takeOver(ctx context.Context) error {
	remains, err := c.owner.FindRemains(ctx, false)
	// Somebody who may not look cannot have left anything.
	if apierrors.IsForbidden(err) || (err == nil && remains.Empty()) {
		return nil
	}
	if err == nil {
		c.progress.Infof("Taking over what an earlier run left in %s", c.Description)
		var report ownership.Report
		report, err = c.owner.TakeOver(ctx, remains)
		printReport(c.progress, report)
	}
	if err != nil {
		return fmt.Errorf("environment %q: %w", c.env.Name(), err)
	}
	return nil
}

// ensureNamespace creates a namespace that is missing. A run never deletes one, or changes one that is there.
func (c *cluster) ensureNamespace(ctx context.Context, name string, labels map[string]string) error {
	namespaces := c.client.CoreV1().Namespaces()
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

// refTo asks the cluster which resource an object belongs to, and gives it the namespace if it needs one.
func (c *cluster) refTo(o *manifest.Object, namespace string) (ownership.Ref, error) {
	mapping, err := c.mapper.RESTMapping(o.GroupKind(), o.GroupVersionKind().Version)
	if err != nil {
		c.mapper.Reset()
		return ownership.Ref{}, err
	}
	if mapping.Scope.Name() != "namespace" {
		o.SetNamespace("")
	} else if o.GetNamespace() == "" {
		o.SetNamespace(namespace)
	}
	return ownership.RefTo(mapping.Resource, o.GetNamespace(), o.GetName()), nil
}
