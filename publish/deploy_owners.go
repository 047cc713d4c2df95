package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"

	"github.com/operatorhost/operatorhost/internal/ownership"
)

// These are how Helm knows a release's objects.
const (
	managedByLabel      = "app.kubernetes.io/managed-by"
	releaseAnnotation   = "meta.helm.sh/release-name"
	namespaceAnnotation = "meta.helm.sh/release-namespace"
)

func (r *release) owns(o metav1.Object) bool {
	return o.GetAnnotations()[releaseAnnotation] == r.Name && o.GetAnnotations()[namespaceAnnotation] == r.Namespace
}

func (r *release) stamp(o *unstructured.Unstructured) error {
	return errors.Join(
		unstructured.SetNestedField(o.Object, "Helm", "metadata", "labels", managedByLabel),
		unstructured.SetNestedField(o.Object, r.Name, "metadata", "annotations", releaseAnnotation),
		unstructured.SetNestedField(o.Object, r.Namespace, "metadata", "annotations", namespaceAnnotation),
	)
}

// claimant names the tool that has put its mark on an object, or returns "".
func claimant(o metav1.Object) string {
	annotations, labels := o.GetAnnotations(), o.GetLabels()
	argo, _, _ := strings.Cut(annotations["argocd.argoproj.io/tracking-id"], ":")
	switch flux := labels["kustomize.toolkit.fluxcd.io/name"]; {
	case annotations[releaseAnnotation] != "":
		return fmt.Sprintf("the Helm release %q in namespace %s", annotations[releaseAnnotation], annotations[namespaceAnnotation])
	case argo != "":
		return fmt.Sprintf("the Argo CD application %q", argo)
	case flux != "":
		return fmt.Sprintf("the Flux Kustomization %q", flux)
	case labels["olm.managed"] != "":
		return "the Operator Lifecycle Manager"
	}
	return ""
}

func ownerOf(o metav1.Object) string {
	if tool := claimant(o); tool != "" {
		return tool
	}
	var writers []string
	for _, entry := range o.GetManagedFields() {
		if entry.Subresource == "" && !slices.Contains(writers, entry.Manager) {
			writers = append(writers, entry.Manager)
		}
	}
	if len(writers) == 0 {
		return "something that left no name on it"
	}
	return "whoever wrote it with " + strings.Join(writers, " and ")
}

// adoptable reports whether a persistent run made the CRD, and nothing has claimed it since.
func adoptable(crd metav1.Object) bool {
	return crd.GetLabels()[ownership.PersistentLabel] == ownership.Format && claimant(crd) == ""
}

// adopt hands a CRD over to the release. Its label goes, so that no other release takes it.
func (r *release) adopt(ctx context.Context, name string) error {
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		crd, err := r.crd(ctx, name)
		if crd == nil || !adoptable(crd) {
			return err
		}
		unstructured.RemoveNestedField(crd.Object, "metadata", "labels", ownership.PersistentLabel)
		if err := r.stamp(crd); err != nil {
			return err
		}
		_, err = r.dynamic.Resource(crdResource).Update(ctx, crd, metav1.UpdateOptions{FieldManager: "helm"})
		return err
	})
	if err != nil {
		return fmt.Errorf("adopting CRD %s: %w", name, err)
	}
	r.app.Progress.Infof("Adopted CRD %s, which a persistent run made", name)
	return nil
}
