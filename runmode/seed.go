package runmode

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/ownership"
)

// seedTimeout is how long a seed waits for its kind to be served and its webhook to answer.
const seedTimeout = 15 * time.Second

// seed creates each seed resource once, so one that the user deletes does not come back with a reload.
func (o *operator) seed(ctx context.Context) error {
	for _, object := range o.current.seeds {
		key := object.String() + " in " + object.GetNamespace()
		if o.seeded[key] {
			continue
		}
		var created bool
		var err error
		_ = wait.PollUntilContextTimeout(ctx, 5*pollInterval, seedTimeout, true, func(context.Context) (bool, error) {
			created, err = o.createSeed(ctx, object.Clone())
			return !meta.IsNoMatchError(err) && !apierrors.IsInternalError(err) && !apierrors.IsServiceUnavailable(err), nil
		})
		if err != nil {
			return fmt.Errorf("seed %s: %w", object.Source, err)
		}
		if o.seeded[key] = true; created {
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
