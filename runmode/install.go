package runmode

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/ownership"
)

// install puts into the cluster what the process needs before it starts.
func (o *operator) install(ctx context.Context, v *version) error {
	p := v.project
	if err := o.cluster.ensureNamespace(ctx, p.Namespace, p.NamespaceLabels); err != nil {
		return err
	}
	changes, err := o.cluster.crds.Apply(ctx, o.policy, v.crds)
	for _, change := range changes {
		if change.Warning != "" {
			o.warn(fmt.Sprintf("the CRD %s: %s", change.Name, change.Warning))
		}
		if change.Action != crdlifecycle.Unchanged {
			o.progress.Infof("CRD %s: %s (%s)", change.Name, change.Action, o.policy)
		}
	}
	if err != nil {
		return err
	}
	if err := o.awaitDiscovery(ctx, v); err != nil {
		return err
	}
	for _, object := range manifest.Select(p.Objects, manifest.ConfigMap, manifest.Secret) {
		if object.GetNamespace() != p.Namespace {
			continue
		}
		// The operator may fill a Secret in, so a reload leaves those alone.
		existing := ownership.Existing(object.Is(manifest.ConfigMap))
		if _, err := o.cluster.owner.Ensure(ctx, configRef(object.GetKind(), p.Namespace, object.GetName()), &object.Unstructured, existing); err != nil {
			return err
		}
	}
	return o.writeKubeconfig(v)
}

func configRef(kind, namespace, name string) ownership.Ref {
	return ownership.RefTo(corev1.SchemeGroupVersion.WithResource(strings.ToLower(kind)+"s"), namespace, name)
}

const discoveryTimeout = 30 * time.Second

// awaitDiscovery covers the moment between a CRD being Established and clients being able to find it.
func (o *operator) awaitDiscovery(ctx context.Context, v *version) error {
	if o.policy == crdlifecycle.Skip {
		return nil
	}
	for _, crd := range v.crds {
		resource := schema.GroupVersionResource{Group: crd.Spec.Group, Resource: crd.Spec.Names.Plural}
		served := false
		for _, version := range crd.Spec.Versions {
			served = served || version.Served
		}
		err := wait.PollUntilContextTimeout(ctx, pollInterval, discoveryTimeout, true, func(context.Context) (bool, error) {
			_, err := o.cluster.mapper.KindsFor(resource)
			if err != nil {
				o.cluster.mapper.Reset()
			}
			return err == nil || !served, nil
		})
		if err != nil {
			return fmt.Errorf("waiting for the cluster to list %s: %w", crd.Name, err)
		}
	}
	return nil
}

// seedTimeout is how long a seed waits for its kind to be served and its webhook to answer.
const seedTimeout = 15 * time.Second

// seed creates the seed resources that are missing.
func (o *operator) seed(ctx context.Context) error {
	for _, object := range o.current.seeds {
		var created bool
		var err error
		_ = wait.PollUntilContextTimeout(ctx, 5*pollInterval, seedTimeout, true, func(context.Context) (bool, error) {
			created, err = o.createSeed(ctx, object.Clone())
			return !meta.IsNoMatchError(err) && !apierrors.IsInternalError(err) && !apierrors.IsServiceUnavailable(err), nil
		})
		if err != nil {
			return fmt.Errorf("seed %s: %w", object.Source, err)
		}
		if created {
			o.progress.Infof("Created %s", object)
		}
	}
	return nil
}

func (o *operator) createSeed(ctx context.Context, object *manifest.Object) (created bool, err error) {
	if object.Is(manifest.Namespace) {
		return false, o.cluster.ensureNamespace(ctx, object.GetName(), object.GetLabels())
	}
	ref, err := o.cluster.refTo(object, o.current.project.Namespace)
	if err == nil && ref.Namespace != "" {
		err = o.cluster.ensureNamespace(ctx, ref.Namespace, nil)
	}
	if err != nil {
		return false, err
	}
	if o.policy != crdlifecycle.Persistent {
		return o.cluster.owner.Ensure(ctx, ref, &object.Unstructured, ownership.Leave)
	}
	// Whoever keeps the CRDs wants to keep what is stored in them.
	client := o.cluster.owner.Client(ref)
	if _, err = client.Get(ctx, ref.Name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		return false, err
	}
	_, err = client.Create(ctx, &object.Unstructured, metav1.CreateOptions{})
	return err == nil, err
}
