package deploy

import (
	"context"
	"crypto/sha256"
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/helmrelease"
)

// replacedLabel marks what a takeover removes once its release is ready. After a kill, the adopted objects
// no longer say whose they were, so only this leads the next deploy to the rest. It is stored: see docs/compatibility.md.
const replacedLabel = "operatorhost.dev/replaced-by"

// replacedBy is a hash, since a release's namespace and name may be too long for a label.
func replacedBy(r *helmrelease.Release) string {
	sum := sha256.Sum256([]byte(r.Helm.Namespace + "/" + r.Helm.Name))
	return fmt.Sprintf("%x", sum[:16])
}

func markReplaced(ctx context.Context, r *helmrelease.Release, objects []*manifest.Object) error {
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:%q}}}`, replacedLabel, replacedBy(r))
	for _, o := range objects {
		client, err := r.Kube.For(ctx, o)
		if err == nil {
			_, err = client.Patch(ctx, o.GetName(), types.MergePatchType, patch, metav1.PatchOptions{})
		}
		if kube.IgnoreNotFound(err) != nil {
			return fmt.Errorf("labelling %s: %w", o, err)
		}
	}
	return nil
}

// findReplaced returns the webhook configurations and Helm records that a takeover by this release has marked.
func findReplaced(ctx context.Context, r *helmrelease.Release) (found []*manifest.Object, err error) {
	for _, resource := range []schema.GroupVersionResource{
		admissionv1.SchemeGroupVersion.WithResource("mutatingwebhookconfigurations"),
		admissionv1.SchemeGroupVersion.WithResource("validatingwebhookconfigurations"),
		corev1.SchemeGroupVersion.WithResource("secrets"),
	} {
		_, err := kube.Each(ctx, r.Kube.Dynamic.Resource(resource).List, replacedLabel+"="+replacedBy(r), func(o *unstructured.Unstructured) error {
			found = append(found, wrap(o))
			return nil
		})
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, fmt.Errorf("looking for what an interrupted takeover left among the cluster's %s: %w", resource.Resource, err)
		}
	}
	return found, nil
}

// finishInterrupted is for a release that is ready. The takeover that marked the objects has saved them.
func (in installer) finishInterrupted(ctx context.Context, replaced []*manifest.Object) error {
	if len(replaced) == 0 {
		return nil
	}
	for _, o := range replaced {
		in.progress.Infof("Removing %s, which an interrupted takeover left", o)
	}
	return finishTakeover(ctx, in.release, replaced)
}
