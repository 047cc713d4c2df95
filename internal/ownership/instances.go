package ownership

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

var listAll = metav1.ListOptions{}

// instancesOf names a CRD's resource, in the stored version if that is served, since it needs no conversion webhook.
func instancesOf(crd *unstructured.Unstructured) Ref {
	var ref Ref
	ref.Group, _, _ = unstructured.NestedString(crd.Object, "spec", "group")
	ref.Resource, _, _ = unstructured.NestedString(crd.Object, "spec", "names", "plural")
	for _, version := range manifest.Maps(crd.Object, "spec", "versions", "*") {
		if version["served"] == true && (version["storage"] == true || ref.Version == "") {
			ref.Version, _ = version["name"].(string)
		}
	}
	return ref
}

// EachOwnedKind visits the resource of each CRD that this run would remove if it ended now.
func (r *Run) EachOwnedKind(ctx context.Context, visit func(kind Ref) error) error {
	refs := r.owned(Ref.IsCRD)
	if len(refs) == 0 {
		return nil
	}
	peers, err := r.peers(ctx)
	if err != nil {
		return err
	}
	held := peers.holding()
	var errs []error
	for _, ref := range refs {
		crd, err := r.Client(ref).Get(ctx, ref.Name, metav1.GetOptions{})
		if err == nil && !held[ref] && Ephemeral(ref, crd) {
			err = visit(instancesOf(crd))
		}
		errs = append(errs, ignoreNotFound(err))
	}
	return errors.Join(errs...)
}

// FinishRemoval sees an ephemeral CRD out that a dead run left Terminating.
func (r *Run) FinishRemoval(ctx context.Context, name string) error {
	crd, err := r.objects.Resource(CRDs).Get(ctx, name, metav1.GetOptions{})
	if err == nil && crd.GetDeletionTimestamp() != nil && Ephemeral(CRD(name), crd) {
		_, err = r.drain(ctx, crd)
	}
	return ignoreNotFound(err)
}

// drain clears the finalizers that hold a deleted CRD of ours, and waits until it has gone.
func (r *Run) drain(ctx context.Context, crd *unstructured.Unstructured) ([]Skipped, error) {
	var skipped []Skipped
	var obstacle error
	kind := instancesOf(crd)
	err := wait.PollUntilContextTimeout(ctx, pollInterval, removalTimeout, true, func(ctx context.Context) (bool, error) {
		// Listed before the check below, so that none is an instance of a later CRD of the same name.
		instances, listErr := r.Client(kind).List(ctx, listAll)
		current, err := r.objects.Resource(CRDs).Get(ctx, crd.GetName(), metav1.GetOptions{})
		if apierrors.IsNotFound(err) || (err == nil && current.GetUID() != crd.GetUID()) {
			return true, nil
		}
		if err = cmp.Or(err, listErr); err != nil {
			obstacle = err
			return false, nil
		}
		for i, o := range instances.Items {
			if len(o.GetFinalizers()) == 0 {
				continue
			}
			in := kind
			in.Namespace = o.GetNamespace()
			patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"finalizers":null}}`, o.GetUID())
			if _, err := r.Client(in).Patch(ctx, o.GetName(), types.MergePatchType, patch, metav1.PatchOptions{}); ignoreNotFound(err) != nil {
				obstacle = err
			} else {
				skipped = append(skipped, skippedFinalizers(instances.Items[i:i+1])...)
			}
		}
		return false, nil
	})
	if err != nil {
		return skipped, fmt.Errorf("it is still Terminating (%w): run \"apphost clean\" to finish", cmp.Or(obstacle, err))
	}
	return skipped, nil
}
