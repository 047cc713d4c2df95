package publish

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
)

// rollBack restores the last revision that worked, and says how that went.
func (r *release) rollBack(ctx context.Context, timeout time.Duration) string {
	good, err := r.Deployed(ctx)
	if err == nil && good == nil {
		return "No earlier revision worked, so there is none to roll back to: fix the cause and deploy again, or destroy"
	}
	var objects []*manifest.Object
	if err == nil {
		objects, err = r.Objects(ctx, good)
	}
	if err == nil {
		step := r.app.Progress.Step("Rolling back to revision %d", good.Revision)
		err = step.Done(r.Rollback(ctx, good.Revision, func(ctx context.Context, _ []*manifest.Object) error {
			return kube.Until(ctx, 0, r.rollout(objects).Ready)
		}, timeout))
	}
	if err != nil {
		return fmt.Sprintf("The rollback failed too: %v\nFix the cause and deploy again", err)
	}
	return fmt.Sprintf("The release was rolled back to revision %d, except for its CRDs, since the old schema would prune fields: fix the cause and deploy again", good.Revision)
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
	if !r.owns(crd) {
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

// instancesOf names the storage version if it can, which needs no conversion webhook.
func instancesOf(crd *unstructured.Unstructured) (resource schema.GroupVersionResource) {
	resource.Group, _, _ = unstructured.NestedString(crd.Object, "spec", "group")
	resource.Resource, _, _ = unstructured.NestedString(crd.Object, "spec", "names", "plural")
	for _, version := range manifest.Maps(crd.Object, "spec", "versions", "*") {
		if version["served"] == true && (resource.Version == "" || version["storage"] == true) {
			resource.Version, _ = version["name"].(string)
		}
	}
	return resource
}

func (r *release) instances(ctx context.Context, crd *unstructured.Unstructured) ([]unstructured.Unstructured, error) {
	resource := instancesOf(crd)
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
