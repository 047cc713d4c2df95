package deploy

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
)

// unissued explains each Certificate that has no Secret. Deploy takes cert-manager's CRDs for cert-manager, and they outlive it.
func unissued(ctx context.Context, clients *kube.Clients, objects []*manifest.Object) error {
	var errs []error
	for _, certificate := range manifest.Select(objects, manifest.Certificate) {
		secret, _, _ := unstructured.NestedString(certificate.Object, "spec", "secretName")
		_, err := clients.Typed.CoreV1().Secrets(certificate.GetNamespace()).Get(ctx, secret, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			errs = append(errs, fmt.Errorf("%s has not been issued: check that cert-manager is running, "+
				"or do without it by --set global.<operator>.certificates=generated", certificate))
		}
	}
	return errors.Join(errs...)
}
