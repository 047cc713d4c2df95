package ownership

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
)

// createTimeout is how long an object waits for its kind to be served and its webhook to answer.
const createTimeout = 15 * time.Second

// Creator puts objects of any kind into a cluster, with their namespaces.
type Creator struct {
	Clients *kube.Clients
	// Owner removes the objects when its run ends. With none they stay, and one that
	// is already there is Foreign, unless a run created it and the caller asks for Update.
	Owner *Run
}

// Create is Ensure for an object of the manifests. It goes into the given namespace
// unless it names its own. Namespaces are created as needed, and always stay.
func (c Creator) Create(ctx context.Context, o *manifest.Object, namespace string, existing Existing) (outcome Outcome, err error) {
	err = retryCreate(ctx, o, func() (err error) {
		outcome, err = c.create(ctx, o.Clone(), namespace, existing)
		return err
	})
	return outcome, err
}

// retryCreate limits the retries, and not one try, which may be a claim that waits for another run.
func retryCreate(ctx context.Context, o *manifest.Object, try func() error) error {
	var last error
	err := kube.Until(ctx, createTimeout, func(context.Context) error {
		last = try()
		if meta.IsNoMatchError(last) {
			return kube.NotYet("%w", last)
		}
		return last
	})
	if err != nil {
		return fmt.Errorf("%s: %w", o.Source, cmp.Or(context.Cause(ctx), last, err))
	}
	return nil
}

func (c Creator) create(ctx context.Context, o *manifest.Object, namespace string, existing Existing) (Outcome, error) {
	if o.Is(manifest.Namespace) {
		_, err := c.Clients.EnsureNamespace(ctx, o.GetName(), o.GetLabels())
		return Unchanged, err
	}
	mapping, err := c.Clients.Mapping(ctx, o.GroupVersionKind())
	if err != nil {
		return "", err
	}
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		o.SetNamespace("")
	} else {
		o.SetNamespace(cmp.Or(o.GetNamespace(), namespace))
		if _, err := c.Clients.EnsureNamespace(ctx, o.GetNamespace(), nil); err != nil {
			return "", err
		}
	}
	if c.Owner != nil {
		return c.Owner.Ensure(ctx, RefTo(mapping.Resource, o.GetNamespace(), o.GetName()), &o.Unstructured, existing)
	}
	client := c.Clients.Dynamic.Resource(mapping.Resource).Namespace(o.GetNamespace())
	var outcome Outcome
	err = retry.OnError(raceBackoff, kube.IsRace, func() (err error) {
		outcome, err = createToStay(ctx, client, o.DeepCopy(), existing)
		return err
	})
	return outcome, err
}

func createToStay(ctx context.Context, client dynamic.ResourceInterface, o *unstructured.Unstructured, existing Existing) (Outcome, error) {
	current, err := client.Get(ctx, o.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		_, err = client.Create(ctx, o, metav1.CreateOptions{FieldManager: FieldManager})
		return Created, err
	}
	if err != nil {
		return "", err
	}
	writtenByARun := slices.ContainsFunc(current.GetManagedFields(), func(f metav1.ManagedFieldsEntry) bool { return f.Manager == FieldManager })
	if existing == Update && writtenByARun {
		return apply(ctx, client, o, current)
	}
	return Foreign, nil
}

// RefOf names an object whose namespace, if its kind has one, is set.
func RefOf(ctx context.Context, clients *kube.Clients, o *manifest.Object) (Ref, error) {
	mapping, err := clients.Mapping(ctx, o.GroupVersionKind())
	if err != nil {
		return Ref{}, fmt.Errorf("%s: %w", o, err)
	}
	return RefTo(mapping.Resource, o.GetNamespace(), o.GetName()), nil
}
