package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
)

const claimKind = "PersistentVolumeClaim"

// isData tells the namespaces, ConfigMaps, Secrets and claims of a deletion's file from its custom resources.
func isData(o *unstructured.Unstructured) bool { return o.GetAPIVersion() == "v1" }

func isClaim(o *unstructured.Unstructured) bool { return isData(o) && o.GetKind() == claimKind }

// createData makes what the instances own before the instances, and so without owners. An operator that is
// running would otherwise answer a restored instance with a new password or volume, ahead of the saved one.
func (w *writer) createData(ctx context.Context) error {
	if !w.saved.Reason.deleted() || !w.saved.hasData {
		return nil
	}
	// Namespaces come first, as one that is made for its content would lack its labels.
	for _, namespaces := range []bool{true, false} {
		var group errgroup.Group
		group.SetLimit(kube.Parallel)
		err := w.saved.each(func(o *unstructured.Unstructured) error {
			if isData(o) && (o.GetKind() == "Namespace") == namespaces {
				group.Go(func() error { return w.createEarly(ctx, o) })
			}
			return context.Cause(ctx)
		})
		if err := errors.Join(err, group.Wait()); err != nil {
			return err
		}
	}
	return nil
}

// createEarly fails only if the cluster does not answer. Any refusal comes again, and is counted, when the object's turn comes.
func (w *writer) createEarly(ctx context.Context, saved *unstructured.Unstructured) error {
	created := false
	err := kube.Until(ctx, kube.StallTimeout, func(ctx context.Context) error {
		client, err := w.clients.For(ctx, &manifest.Object{Unstructured: *saved})
		if err != nil {
			return err
		}
		// A claim that is still there must keep its volume.
		if _, err = client.Get(ctx, saved.GetName(), metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			return err
		}
		_, err = w.create(ctx, client, saved, nil)
		created = err == nil
		return err
	})
	if _, stalled := errors.AsType[*kube.TimeoutError](err); stalled {
		return fmt.Errorf("restoring %s %s: %w", saved.GetKind(), saved.GetName(), err)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.early[saved.GetUID()] = created
	return nil
}

func (w *writer) createdEarly(saved *unstructured.Unstructured) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.early[saved.GetUID()]
}

// giveOwners completes an object that createData made, unless its operator has adopted it since.
func (w *writer) giveOwners(ctx context.Context, client dynamic.ResourceInterface, saved, current *unstructured.Unstructured) error {
	if len(current.GetOwnerReferences()) > 0 {
		return nil
	}
	owners, err := w.presentOwners(ctx, saved)
	if err != nil || len(owners) == 0 {
		return err
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"resourceVersion": current.GetResourceVersion(), "ownerReferences": owners}})
	if err != nil {
		return err
	}
	_, err = client.Patch(ctx, current.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
	return err
}

// rebind prepares a claim that was bound, which as it was saved would be Lost for ever. It gets its volume
// back if that was retained, and otherwise asks for a new one.
func rebind(ctx context.Context, clients *kube.Clients, claim *unstructured.Unstructured, savedUID types.UID) error {
	annotations := claim.GetAnnotations()
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		return strings.HasPrefix(key, "pv.kubernetes.io/") || key == "volume.kubernetes.io/selected-node"
	})
	claim.SetAnnotations(annotations)
	name, _, _ := unstructured.NestedString(claim.Object, "spec", "volumeName")
	if name == "" {
		return nil
	}
	volumes := clients.Typed.CoreV1().PersistentVolumes()
	volume, err := volumes.Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsForbidden(err):
		// The claim waits until somebody with more rights frees the volume.
		return nil
	case kube.IgnoreNotFound(err) != nil:
		return err
	case err != nil || volume.DeletionTimestamp != nil:
		unstructured.RemoveNestedField(claim.Object, "spec", "volumeName")
		return nil
	case volume.Spec.ClaimRef == nil || volume.Spec.ClaimRef.UID != savedUID:
		return nil
	}
	// With no UID, the reference keeps the volume for the next claim of that name.
	volume.Spec.ClaimRef.UID, volume.Spec.ClaimRef.ResourceVersion = "", ""
	_, err = volumes.Update(ctx, volume, metav1.UpdateOptions{FieldManager: fieldManager})
	return err
}
