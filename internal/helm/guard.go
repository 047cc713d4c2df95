package helm

import (
	"context"
	"fmt"
	"time"

	helmkube "helm.sh/helm/v3/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/operatorhost/operatorhost/internal/helm/helmmark"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
)

// kubeClient is Helm's, with waits that can be cancelled and no way to delete a CRD or a namespace.
type kubeClient struct {
	*helmkube.Client
	// ctx ends the waits, to which Helm passes no context.
	ctx  context.Context
	wait Wait
	// freezeCRDs leaves CRDs out of an update altogether.
	freezeCRDs bool
	// restoring lets an update take back objects that have left the release and still exist, which Helm's rollback refuses.
	restoring bool
	// originals are a Change's, and spared are the Client's.
	originals, spared []*manifest.Object
	// deleteErrors are kept since Helm only logs them.
	deleteErrors []error
}

// Helm calls the overrides only while they are methods of its interfaces, so this fails to compile when one is renamed.
var _ = []any{
	helmkube.Interface.Update, helmkube.Interface.Wait, helmkube.Interface.WatchUntilReady,
	helmkube.InterfaceThreeWayMerge.UpdateThreeWayMerge,
	helmkube.InterfaceExt.WaitForDelete, helmkube.InterfaceDeletionPropagation.DeleteWithPropagationPolicy,
}

func (k *kubeClient) Update(original, target helmkube.ResourceList, force bool) (*helmkube.Result, error) {
	if k.freezeCRDs {
		target = target.Filter(func(r *resource.Info) bool { return kindOf(r) != manifest.CRD })
	}
	if k.restoring {
		original = append(original, target.Difference(original)...)
	}
	// Helm deletes what only the original has.
	original = append(original.Intersect(target), k.removable(original.Difference(target))...)
	if len(k.originals) == 0 {
		for i, r := range original {
			original[i] = withoutVersions(r)
		}
		return k.Client.Update(original, target, force)
	}
	for i, r := range original {
		if given := find(k.originals, r); given != nil {
			replaced := *r
			replaced.Object, original[i] = &given.Unstructured, &replaced
		}
	}
	// Helm's usual patch for a CRD ignores the live object, and so would leave an adopted one as it is.
	return k.Client.UpdateThreeWayMerge(original, target, force)
}

// withoutVersions has Helm always write a CRD's schemas. It compares only the two manifests, and the
// cluster's may be like neither, as after a restore or a rollback.
func withoutVersions(r *resource.Info) *resource.Info {
	crd, ok := r.Object.(*unstructured.Unstructured)
	if !ok || kindOf(r) != manifest.CRD {
		return r
	}
	crd = crd.DeepCopy()
	unstructured.RemoveNestedField(crd.Object, "spec", "versions")
	changed := *r
	changed.Object = crd
	return &changed
}

// UpdateThreeWayMerge is what an install that takes ownership calls.
func (k *kubeClient) UpdateThreeWayMerge(original, target helmkube.ResourceList, force bool) (*helmkube.Result, error) {
	return k.Update(original, target, force)
}

func find(objects []*manifest.Object, r *resource.Info) *manifest.Object {
	for _, o := range objects {
		if o.GroupKind() == kindOf(r) && o.GetName() == r.Name && (o.GetNamespace() == r.Namespace || !r.Namespaced()) {
			return o
		}
	}
	return nil
}

func (k *kubeClient) Wait(resources helmkube.ResourceList, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(k.ctx, timeout)
	defer cancel()
	objects := make([]*manifest.Object, len(resources))
	for i, r := range resources {
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(r.Object)
		if err != nil {
			return err
		}
		objects[i] = &manifest.Object{Unstructured: unstructured.Unstructured{Object: fields}, Source: r.Source}
	}
	return k.wait(ctx, objects)
}

// WatchUntilReady is how Helm waits for a hook.
func (k *kubeClient) WatchUntilReady(resources helmkube.ResourceList, timeout time.Duration) error {
	_, err := interruptible(k.ctx, func() (struct{}, error) { return struct{}{}, k.Client.WatchUntilReady(resources, timeout) })
	return err
}

func (k *kubeClient) WaitForDelete(resources helmkube.ResourceList, timeout time.Duration) error {
	left := k.removable(resources)
	return kube.Until(k.ctx, timeout, func(context.Context) error {
		for ; len(left) > 0; left = left[1:] {
			err := left[0].Get()
			if err == nil {
				return kube.NotYet("%s is still there", left[0].ObjectName())
			}
			if !apierrors.IsNotFound(err) {
				return fmt.Errorf("waiting for %s to go: %w", left[0].ObjectName(), err)
			}
		}
		return nil
	})
}

func (k *kubeClient) DeleteWithPropagationPolicy(all helmkube.ResourceList, policy metav1.DeletionPropagation) (*helmkube.Result, []error) {
	result, resources := &helmkube.Result{}, k.removable(all)
	if len(resources) > 0 {
		result, k.deleteErrors = k.Client.DeleteWithPropagationPolicy(resources, policy)
	}
	return result, k.deleteErrors
}

// removable leaves out the kinds whose deletion takes other people's objects with it, and what is spared.
func (k *kubeClient) removable(resources helmkube.ResourceList) helmkube.ResourceList {
	return resources.Filter(func(r *resource.Info) bool {
		return kindOf(r) != manifest.CRD && kindOf(r) != manifest.Namespace && find(k.spared, r) == nil
	})
}

func kindOf(r *resource.Info) schema.GroupKind { return r.Mapping.GroupVersionKind.GroupKind() }

// OutlivesRelease reports whether an uninstall or an upgrade leaves an object of a release in the cluster.
func OutlivesRelease(o *manifest.Object) bool {
	return o.Is(manifest.CRD, manifest.Namespace) || helmmark.Kept(o)
}
