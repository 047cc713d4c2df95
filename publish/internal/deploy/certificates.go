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
	"github.com/operatorhost/operatorhost/publish/internal/helmrelease"
)

// unissued explains each Certificate that has no Secret. Deploy takes cert-manager's CRDs for cert-manager, and they outlive it.
func unissued(ctx context.Context, clients *kube.Clients, objects []*manifest.Object) error {
	var errs []error
	for _, certificate := range manifest.Select(objects, manifest.Certificate) {
		secret := manifest.IssuedSecret(certificate)
		_, err := clients.Typed.CoreV1().Secrets(certificate.GetNamespace()).Get(ctx, secret, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			errs = append(errs, fmt.Errorf("%s has not been issued: check that cert-manager is running, "+
				"or do without it by --set global.<operator>.certificates=generated", certificate))
		}
	}
	return errors.Join(errs...)
}

// checkNotReissued refuses to adopt a Secret that a Certificate outside the release still renews.
// The webhooks would work until the next renewal, and then present a certificate that their caBundle does not trust.
func checkNotReissued(ctx context.Context, r *helmrelease.Release, live *unstructured.Unstructured, ours []*manifest.Object) error {
	name := live.GetAnnotations()["cert-manager.io/certificate-name"]
	if name == "" || !wrap(live).Is(manifest.Secret) {
		return nil
	}
	certificate := &manifest.Object{}
	certificate.SetGroupVersionKind(manifest.Certificate.WithVersion("v1"))
	certificate.SetNamespace(live.GetNamespace())
	certificate.SetName(name)
	found, err := r.LiveCopies(ctx, []*manifest.Object{certificate})
	if err != nil || found[0] == nil || counterpart(ours, certificate) != nil {
		return err
	}
	return fmt.Errorf("%s is renewed by cert-manager's %s, which the release lacks: "+
		"keep cert-manager with --set global.<operator>.certificates=cert-manager, or delete that Certificate first", wrap(live), certificate)
}
