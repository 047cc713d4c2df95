package deploy

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/cert"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/ownership"
)

// checkConversions looks at the operators' CRDs that the release leaves to somebody else, and refuses if their conversion
// would not work afterwards. It returns those that the release's own Services convert for, so that the wait tests them.
func checkConversions(ctx context.Context, clients *kube.Clients, ownKinds []string, objects []*manifest.Object) (served []*manifest.Object, err error) {
	var errs []error
	for _, name := range ownKinds {
		if slices.ContainsFunc(manifest.Select(objects, manifest.CRD), func(o *manifest.Object) bool { return o.GetName() == name }) {
			continue
		}
		crd, err := clients.CRD(ctx, name)
		if apierrors.IsForbidden(err) || (err == nil && crd == nil) {
			continue
		}
		if err != nil {
			return nil, err
		}
		ours, problem := conversionProblem(ctx, clients, crd, objects)
		if problem != "" {
			errs = append(errs, fmt.Errorf("the conversion webhook of the CRD %s, which this release leaves alone, would fail: %s. "+
				"Have the release manage it: leave crds.enabled on, and pass --take-ownership", name, problem))
		} else if ours {
			crd.APIVersion, crd.Kind = "apiextensions.k8s.io/v1", manifest.CRD.Kind
			o, err := manifest.From(crd, "the cluster")
			served, errs = append(served, o), append(errs, err)
		}
	}
	return served, errors.Join(errs...)
}

// conversionProblem also reports whether the CRD's webhook is behind one of the release's Services.
func conversionProblem(ctx context.Context, clients *kube.Clients, crd *kube.CRD, objects []*manifest.Object) (ours bool, problem string) {
	webhook := ownership.ConversionWebhook(crd)
	if webhook == nil || webhook.ClientConfig.Service == nil {
		return false, ""
	}
	service := webhook.ClientConfig.Service
	ours = slices.ContainsFunc(manifest.Select(objects, manifest.Service), func(o *manifest.Object) bool {
		return o.GetName() == service.Name && o.GetNamespace() == service.Namespace
	})
	if !ours {
		_, err := clients.Typed.CoreV1().Services(service.Namespace).Get(ctx, service.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return false, fmt.Sprintf("it calls the Service %s/%s, which neither the cluster nor the release has", service.Namespace, service.Name)
		}
		return false, ""
	}
	authorities := generatedAuthorities(objects, service.Name+"."+service.Namespace+".svc")
	trusts := func(authority []byte) bool {
		return bytes.Contains(webhook.ClientConfig.CABundle, bytes.TrimSpace(authority))
	}
	if len(authorities) > 0 && !slices.ContainsFunc(authorities, trusts) {
		return true, "its caBundle does not trust the certificate that the chart generates"
	}
	return true, ""
}

// generatedAuthorities returns the CAs of those of the release's Secrets that hold a certificate for a host.
func generatedAuthorities(objects []*manifest.Object, host string) (authorities [][]byte) {
	for _, secret := range manifest.Select(objects, manifest.Secret) {
		value := func(key string) []byte {
			encoded, _, _ := unstructured.NestedString(secret.Object, "data", key)
			decoded, _ := base64.StdEncoding.DecodeString(encoded)
			return decoded
		}
		certificates, err := cert.ParseCertsPEM(value(corev1.TLSCertKey))
		if authority := value("ca.crt"); err == nil && len(authority) > 0 && certificates[0].VerifyHostname(host) == nil {
			authorities = append(authorities, authority)
		}
	}
	return authorities
}
