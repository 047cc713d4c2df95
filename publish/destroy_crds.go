package publish

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
)

const deletionPoll = 100 * time.Millisecond

// doomed is a CRD that destroy --delete-crds deletes.
type doomed struct {
	crd       *unstructured.Unstructured
	instances []unstructured.Unstructured
	// uncounted is why the instances could not be listed.
	uncounted error
}

func (d doomed) String() string {
	if d.uncounted != nil {
		return fmt.Sprintf("CustomResourceDefinition %s, with instances that cannot be counted (%v)", d.crd.GetName(), d.uncounted)
	}
	return fmt.Sprintf("CustomResourceDefinition %s, with %s", d.crd.GetName(), counted(len(d.instances), "instance"))
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// ownCRDs goes by the CRDs' own marks, since they outlast the release and its rollbacks.
func (r *release) ownCRDs(ctx context.Context) ([]doomed, error) {
	list, err := r.dynamic.Resource(crdResource).List(ctx, metav1.ListOptions{LabelSelector: managedByLabel + "=Helm"})
	if err != nil {
		return nil, fmt.Errorf("listing the CRDs of %s: %w", r.cluster.Description, err)
	}
	var own []doomed
	for _, crd := range list.Items {
		if r.owns(&crd) {
			instances, err := r.instances(ctx, &crd)
			own = append(own, doomed{crd: &crd, instances: instances, uncounted: err})
		}
	}
	return own, nil
}

// finalize deletes the instances while the operator runs. The CRDs stay, so giving up leaves none Terminating.
func (r *release) finalize(ctx context.Context, crds []doomed, timeout time.Duration) error {
	deleted := map[types.UID]bool{}
	for _, d := range crds {
		for _, o := range d.instances {
			err := r.dynamic.Resource(instancesOf(d.crd)).Namespace(o.GetNamespace()).Delete(ctx, o.GetName(), *metav1.NewPreconditionDeleteOptions(string(o.GetUID())))
			if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
				return fmt.Errorf("deleting %s %s: %w", o.GetKind(), path.Join(o.GetNamespace(), o.GetName()), err)
			}
			deleted[o.GetUID()] = true
		}
	}
	var obstacle error
	err := wait.PollUntilContextTimeout(ctx, deletionPoll, timeout, true, func(context.Context) (bool, error) {
		for _, d := range crds {
			if len(d.instances) == 0 {
				continue
			}
			left, err := r.instances(ctx, d.crd)
			if err != nil {
				return false, err
			}
			if i := slices.IndexFunc(left, func(o unstructured.Unstructured) bool { return deleted[o.GetUID()] }); i >= 0 {
				o := left[i]
				obstacle = fmt.Errorf("%s %s still has the finalizers %v after %s", o.GetKind(), path.Join(o.GetNamespace(), o.GetName()), o.GetFinalizers(), timeout)
				return false, nil
			}
		}
		return true, nil
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		return cmp.Or(obstacle, err)
	}
	return err
}

// deleteCRD is for when the operator has gone, so it clears the finalizers that would hold the CRD for good.
func (r *release) deleteCRD(ctx context.Context, crd *unstructured.Unstructured) error {
	// Once it has begun, stopping would leave the CRD Terminating.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	crds, name := r.dynamic.Resource(crdResource), crd.GetName()
	if err := crds.Delete(ctx, name, *metav1.NewPreconditionDeleteOptions(string(crd.GetUID()))); err != nil {
		return ignoreNotFound(err)
	}
	if strategy, _, _ := unstructured.NestedString(crd.Object, "spec", "conversion", "strategy"); strategy == "Webhook" {
		// With the webhook gone, the server could not read older objects to delete them.
		patch := fmt.Appendf(nil, `{"metadata":{"uid":%q},"spec":{"conversion":{"strategy":"None","webhook":null}}}`, crd.GetUID())
		if _, err := crds.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
			return ignoreNotFound(err)
		}
	}
	var obstacle error
	err := wait.PollUntilContextCancel(ctx, deletionPoll, true, func(ctx context.Context) (bool, error) {
		// Listed before the check below, so that none is an instance of a later CRD of the same name.
		instances, listErr := r.instances(ctx, crd)
		current, err := r.crd(ctx, name)
		if err == nil && (current == nil || current.GetUID() != crd.GetUID()) {
			return true, nil
		}
		if obstacle = cmp.Or(err, listErr); obstacle != nil {
			return false, nil
		}
		for _, o := range instances {
			if len(o.GetFinalizers()) > 0 {
				patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"finalizers":null}}`, o.GetUID())
				_, err := r.dynamic.Resource(instancesOf(crd)).Namespace(o.GetNamespace()).Patch(ctx, o.GetName(), types.MergePatchType, patch, metav1.PatchOptions{})
				obstacle = cmp.Or(obstacle, ignoreNotFound(err))
			}
		}
		return false, nil
	})
	if err != nil {
		return fmt.Errorf("it is still Terminating (%w): run destroy --delete-crds again to finish", cmp.Or(obstacle, err))
	}
	return nil
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
