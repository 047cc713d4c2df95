package publish

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

// ensureNamespace returns the release's namespace if it had to create it. One that exists is not changed.
func (r *release) ensureNamespace(ctx context.Context, labels map[string]string) (*corev1.Namespace, error) {
	namespaces := r.kube.CoreV1().Namespaces()
	existing, err := namespaces.Get(ctx, r.Namespace, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
	case apierrors.IsForbidden(err):
		// Someone who may use one namespace only cannot read it, and could not create it.
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading namespace %s: %w", r.Namespace, err)
	case existing.DeletionTimestamp != nil:
		step := r.app.Progress.Step("Waiting for the deletion of namespace %s to end", r.Namespace)
		if err := step.Done(r.awaitNoNamespace(ctx)); err != nil {
			return nil, err
		}
	default:
		for _, key := range slices.Sorted(maps.Keys(labels)) {
			if value, ok := existing.Labels[key]; !ok || value != labels[key] {
				r.app.Progress.Warnf("namespace %s lacks a label that the manifests give it, and deploy does not change a namespace that exists. To add it: kubectl label --overwrite namespace %[1]s %s=%s",
					r.Namespace, key, labels[key])
			}
		}
		return nil, nil
	}
	created, err := namespaces.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.Namespace, Labels: labels}}, metav1.CreateOptions{})
	if err != nil {
		return nil, fmt.Errorf("creating namespace %s: %w", r.Namespace, err)
	}
	return created, nil
}

func (r *release) awaitNoNamespace(ctx context.Context) error {
	err := wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, cleanupTimeout, true, func(ctx context.Context) (bool, error) {
		_, err := r.kube.CoreV1().Namespaces().Get(ctx, r.Namespace, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return true, nil
		}
		return false, err
	})
	if err != nil {
		return fmt.Errorf("namespace %s is still being deleted (%w): see what holds it with kubectl describe namespace %[1]s", r.Namespace, err)
	}
	return nil
}
