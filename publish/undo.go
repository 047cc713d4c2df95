package publish

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

// missingCRDs returns the names of those CRDs among the objects that the cluster lacks.
func (r *release) missingCRDs(ctx context.Context, objects []*manifest.Object) ([]string, error) {
	var missing []string
	for _, o := range manifest.Select(objects, manifest.CRD) {
		crd, err := r.crd(ctx, o.GetName())
		if err != nil {
			return nil, err
		}
		if crd == nil {
			missing = append(missing, o.GetName())
		} else if crd.GetDeletionTimestamp() != nil {
			return nil, fmt.Errorf("%s is being deleted: wait until it is gone, which the finalizers of its instances may prevent, and deploy again", o)
		}
	}
	return missing, nil
}

// undoInstall removes what a failed first install made, except what someone has begun to use.
func (r *release) undoInstall(ctx context.Context, recorded bool, newCRDs []string, newNamespace *corev1.Namespace) error {
	inUse := false
	// With no record of ours, Helm created nothing, and any release by this name is another deploy's.
	if recorded {
		if err := r.Uninstall(ctx); err != nil {
			return err
		}
		for _, name := range newCRDs {
			kept, err := r.deleteUnusedCRD(ctx, name)
			if err != nil {
				return err
			}
			inUse = inUse || kept
		}
	}
	if newNamespace == nil || inUse {
		return nil
	}
	releases, err := r.kube.CoreV1().Secrets(r.Namespace).List(ctx, metav1.ListOptions{LabelSelector: "owner=helm", Limit: 1})
	if err != nil || len(releases.Items) > 0 {
		return err
	}
	return r.kube.CoreV1().Namespaces().Delete(ctx, r.Namespace, *metav1.NewPreconditionDeleteOptions(string(newNamespace.UID)))
}

func (r *release) deleteUnusedCRD(ctx context.Context, name string) (inUse bool, err error) {
	crd, err := r.crd(ctx, name)
	if crd == nil {
		return false, err
	}
	if owner := crd.GetAnnotations(); owner["meta.helm.sh/release-name"] != r.Name || owner["meta.helm.sh/release-namespace"] != r.Namespace {
		return false, nil
	}
	instances, err := r.instances(ctx, crd)
	if err != nil {
		return false, err
	}
	if len(instances) > 0 {
		r.app.Progress.Warnf("CRD %s already has instances, so it stays, and so does the namespace", name)
		return true, nil
	}
	return false, r.dynamic.Resource(crdResource).Delete(ctx, name, *metav1.NewPreconditionDeleteOptions(string(crd.GetUID())))
}

// crd returns nil for a CRD that does not exist.
func (r *release) crd(ctx context.Context, name string) (*unstructured.Unstructured, error) {
	crd, err := r.dynamic.Resource(crdResource).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading CRD %s: %w", name, err)
	}
	return crd, nil
}

// instances lists in the storage version if it can, which needs no conversion webhook.
func (r *release) instances(ctx context.Context, crd *unstructured.Unstructured) ([]unstructured.Unstructured, error) {
	var resource schema.GroupVersionResource
	resource.Group, _, _ = unstructured.NestedString(crd.Object, "spec", "group")
	resource.Resource, _, _ = unstructured.NestedString(crd.Object, "spec", "names", "plural")
	for _, version := range manifest.Maps(crd.Object, "spec", "versions", "*") {
		if version["served"] == true && (resource.Version == "" || version["storage"] == true) {
			resource.Version, _ = version["name"].(string)
		}
	}
	if resource.Version == "" {
		return nil, nil
	}
	list, err := r.dynamic.Resource(resource).List(ctx, metav1.ListOptions{})
	if apierrors.IsNotFound(err) {
		// It never became established.
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("listing %s: %w", crd.GetName(), err)
	}
	return list.Items, nil
}
