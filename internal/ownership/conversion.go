package ownership

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/kube"
)

// RedirectAnnotation holds a CRD's own conversion address while a run has replaced it.
const RedirectAnnotation = "operatorhost.dev/conversion"

// injectAnnotations make cert-manager overwrite the CA bundle, so they are put aside too.
var injectAnnotations = []string{"cert-manager.io/inject-ca-from", "cert-manager.io/inject-ca-from-secret"}

type redirect struct {
	Format      string                               `json:"format"`
	Run         string                               `json:"run"`
	URL         string                               `json:"url"`
	Original    *apiextensionsv1.WebhookClientConfig `json:"original"`
	Annotations map[string]string                    `json:"annotations,omitempty"`
	// CABundle tells the run's address from another where that is a Service, and so has no URL.
	CABundle []byte `json:"caBundle,omitempty"`
}

// stands reports whether an address is still the one that the run has set.
func (r *redirect) stands(address *apiextensionsv1.WebhookClientConfig) bool {
	return ptr.Deref(address.URL, "") == r.URL && (r.CABundle == nil || bytes.Equal(address.CABundle, r.CABundle))
}

func redirectOf(crd metav1.Object) *redirect {
	var record redirect
	if json.Unmarshal([]byte(crd.GetAnnotations()[RedirectAnnotation]), &record) != nil || record.Format != Format {
		return nil
	}
	return &record
}

// ConversionWebhook returns a CRD's conversion webhook, or nil.
func ConversionWebhook(crd *apiextensionsv1.CustomResourceDefinition) *apiextensionsv1.WebhookConversion {
	if c := crd.Spec.Conversion; c != nil && c.Webhook != nil && c.Webhook.ClientConfig != nil {
		return c.Webhook
	}
	return nil
}

// ErrRedirected says that another live run converts for a CRD.
var ErrRedirected = errors.New("another run serves its conversion webhook")

// Redirect points a CRD's conversion webhook at url until the run ends. The
// caller must have created the CRD, or manage it as persistent.
func (r *Run) Redirect(ctx context.Context, name, url string, caBundle []byte) error {
	return r.RedirectTo(ctx, name, &apiextensionsv1.WebhookClientConfig{URL: &url, CABundle: caBundle})
}

// RedirectTo is Redirect for any address, such as a Service with the run's own CA.
func (r *Run) RedirectTo(ctx context.Context, name string, to *apiextensionsv1.WebhookClientConfig) error {
	if len(r.claimed(func(ref Ref) bool { return ref == CRD(name) })) == 0 {
		if _, err := r.Claim(ctx, Use, CRD(name)); err != nil {
			return err
		}
	}
	return r.changeCRD(ctx, name, func(crd *apiextensionsv1.CustomResourceDefinition) (bool, error) {
		webhook := ConversionWebhook(crd)
		if webhook == nil {
			return false, nil
		}
		if err := r.mayRestore(ctx, crd); err != nil {
			return false, err
		}
		restore(crd)
		record := redirect{Format: Format, Run: r.id, URL: ptr.Deref(to.URL, ""), Original: webhook.ClientConfig, Annotations: map[string]string{}}
		if to.URL == nil {
			record.CABundle = to.CABundle
		}
		for _, key := range injectAnnotations {
			if value, set := crd.Annotations[key]; set {
				record.Annotations[key] = value
				delete(crd.Annotations, key)
			}
		}
		encoded, err := json.Marshal(record)
		metav1.SetMetaDataAnnotation(&crd.ObjectMeta, RedirectAnnotation, string(encoded))
		webhook.ClientConfig = to.DeepCopy()
		return true, err
	})
}

func (r *Run) mayRestore(ctx context.Context, crd metav1.Object) error {
	record := redirectOf(crd)
	if record == nil || record.Run == r.id {
		return nil
	}
	peers, err := r.lease.peers(ctx)
	if err == nil && peers.alive(record.Run) {
		return ErrRedirected
	}
	return err
}

// restore undoes a redirect, and reports whether there was one. An address that somebody has set since stays.
func restore(crd *apiextensionsv1.CustomResourceDefinition) bool {
	record := redirectOf(crd)
	if record == nil {
		return false
	}
	delete(crd.Annotations, RedirectAnnotation)
	if webhook := ConversionWebhook(crd); webhook != nil && record.stands(webhook.ClientConfig) {
		webhook.ClientConfig = record.Original
		for key, value := range record.Annotations {
			crd.Annotations[key] = value
		}
	}
	return true
}

func (r *Run) restoreConversions(ctx context.Context) error {
	var errs []error
	for _, ref := range r.claimed(Ref.IsCRD) {
		err := r.changeCRD(ctx, ref.Name, func(crd *apiextensionsv1.CustomResourceDefinition) (bool, error) {
			if err := r.mayRestore(ctx, crd); err != nil {
				return false, err
			}
			return restore(crd), nil
		})
		// A user who may not read a CRD cannot have redirected it.
		if kube.IgnoreNotFound(err) != nil && !errors.Is(err, ErrRedirected) && !apierrors.IsForbidden(err) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func (r *Run) changeCRD(ctx context.Context, name string, change func(*apiextensionsv1.CustomResourceDefinition) (bool, error)) error {
	client := r.clients.Dynamic.Resource(CRDs)
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		o, err := client.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		// Only metadata and conversion take the round trip, so fields newer than our types survive.
		var crd apiextensionsv1.CustomResourceDefinition
		conversion, _, _ := unstructured.NestedFieldNoCopy(o.Object, "spec", "conversion")
		part := map[string]any{"metadata": o.Object["metadata"], "spec": map[string]any{"conversion": conversion}}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(part, &crd); err != nil {
			return err
		}
		if changed, err := change(&crd); !changed || err != nil {
			return err
		}
		o.SetAnnotations(crd.Annotations)
		changed, err := runtime.DefaultUnstructuredConverter.ToUnstructured(crd.Spec.Conversion)
		if err == nil {
			err = unstructured.SetNestedMap(o.Object, changed, "spec", "conversion")
		}
		if err == nil {
			_, err = client.Update(Uninterrupted(ctx), o, metav1.UpdateOptions{})
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("changing the conversion webhook of the CRD %s: %w", name, err)
	}
	return nil
}
