package helmrelease

import (
	"context"
	"encoding/base64"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/helm/helmmark"
	"github.com/operatorhost/operatorhost/internal/manifest"
)

// Dropped picks out, among the objects that Helm is about to delete, those that deploying again would not bring back.
type Dropped struct {
	// Spared must stay: volumes, whose data no file can hold, and objects that are no longer the release's.
	Spared []*manifest.Object
	// Written are to be saved first, since they hold what somebody else wrote. These are the cluster's copies.
	Written []*unstructured.Unstructured
}

// IsVolume reports whether deleting an object may delete a disk.
func IsVolume(o *manifest.Object) bool {
	return o.Is(schema.GroupKind{Kind: "PersistentVolumeClaim"}, schema.GroupKind{Kind: "PersistentVolume"})
}

// Drop is given the manifests of the objects that an upgrade or an uninstall takes out of the release. It changes nothing.
func (r *Release) Drop(ctx context.Context, objects []*manifest.Object) (Dropped, error) {
	objects = slices.DeleteFunc(slices.Clone(objects), helm.OutlivesRelease)
	live, err := r.LiveCopies(ctx, objects)
	if err != nil {
		return Dropped{}, err
	}
	var dropped Dropped
	for i, o := range objects {
		switch {
		case live[i] == nil:
		case IsVolume(o) || !r.Helm.ID().Owns(live[i]):
			dropped.Spared = append(dropped.Spared, o)
		default:
			if written := writtenByOthers(o, live[i]); written != nil {
				dropped.Written = append(dropped.Written, written)
			}
		}
	}
	return dropped, nil
}

// LiveCopies returns the cluster's copy of each object, or nil.
func (r *Release) LiveCopies(ctx context.Context, objects []*manifest.Object) ([]*unstructured.Unstructured, error) {
	live := make([]*unstructured.Unstructured, len(objects))
	var group errgroup.Group
	group.SetLimit(16)
	for i, o := range objects {
		group.Go(func() (err error) {
			live[i], err = r.Kube.Get(ctx, o)
			if meta.IsNoMatchError(err) {
				return nil
			}
			return err
		})
	}
	return live, group.Wait()
}

// writtenByOthers returns what to save of a live object, or nil if its manifest has all that matters.
func writtenByOthers(o *manifest.Object, live *unstructured.Unstructured) *unstructured.Unstructured {
	switch {
	case o.Is(manifest.Secret):
		return secretWrittenByOthers(o, live)
	case o.Is(manifest.ConfigMap):
		if len(otherKeys(o, live, "data"))+len(otherKeys(o, live, "binaryData")) > 0 {
			return live
		}
	case !scheme.Scheme.IsGroupRegistered(o.GroupKind().Group):
		// The server fills in a custom resource's defaults, so its content cannot be compared with the manifest.
		if slices.ContainsFunc(live.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool {
			return e.Manager != helmmark.FieldManager && e.Subresource == ""
		}) {
			return live
		}
	}
	return nil
}

// secretWrittenByOthers leaves out the chart's own keys where the type allows it, since they may hold secret parameters.
func secretWrittenByOthers(o *manifest.Object, live *unstructured.Unstructured) *unstructured.Unstructured {
	others := otherKeys(o, live, "data")
	plain, _, _ := unstructured.NestedStringMap(o.Object, "stringData")
	maps.DeleteFunc(others, func(key, value string) bool {
		own, found := plain[key]
		return found && base64.StdEncoding.EncodeToString([]byte(own)) == value
	})
	if len(others) == 0 {
		return nil
	}
	if live.Object["type"] != string(corev1.SecretTypeOpaque) {
		return live
	}
	saved := live.DeepCopy()
	_ = unstructured.SetNestedStringMap(saved.Object, others, "data")
	unstructured.RemoveNestedField(saved.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	return saved
}

// otherKeys returns the entries of a live object's map that its manifest lacks, or gives another value.
func otherKeys(o *manifest.Object, live *unstructured.Unstructured, field string) map[string]string {
	own, _, _ := unstructured.NestedStringMap(o.Object, field)
	entries, _, _ := unstructured.NestedStringMap(live.Object, field)
	maps.DeleteFunc(entries, func(key, value string) bool { return own[key] == value })
	return entries
}
