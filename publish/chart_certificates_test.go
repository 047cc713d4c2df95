package publish_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/internal/helm"
)

const (
	scaffoldPod = "Deployment scaffold-controller"
	partsCRD    = "CustomResourceDefinition parts.scaffold.test"
	validation  = "ValidatingWebhookConfiguration scaffold-validation"
	injectCA    = "cert-manager.io/inject-ca-from"

	// rotatorSecret makes the scaffold an operator that makes its own certificate.
	rotatorSecret = "---\n{apiVersion: v1, kind: Secret, metadata: {name: scaffold-cert, namespace: scaffold-system}, type: kubernetes.io/tls, data: {tls.crt: '', tls.key: ''}}\n"
)

func scaffold(t *testing.T) string { return string(must(os.ReadFile("testdata/scaffold.yaml"))(t)) }

func scaffoldWithExtras(t *testing.T) string {
	annotated := strings.NewReplacer(
		"{name: parts.scaffold.test}", "{name: parts.scaffold.test, annotations: {"+injectCA+": scaffold-system/serving}}",
		"{name: scaffold-validation}", "{name: scaffold-validation, annotations: {"+injectCA+": scaffold-system/serving}}",
	).Replace(scaffold(t))
	return annotated + "---\n" + string(must(os.ReadFile("testdata/scaffold-extras.yaml"))(t))
}

func scaffoldChart(t *testing.T, manifests string) helm.Chart {
	h := newHost(t)
	h.add("scaffold", manifests, offline("prod"))
	return h.publish("prod")
}

func certificatesBy(mode string) values {
	return values{"global": values{"scaffold": values{"certificates": mode}}}
}

func (o objects) ofKind(kinds ...string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(o)), func(name string) bool { return !slices.Contains(kinds, o[name]["kind"].(string)) })
}

func (o objects) caBundles() []any {
	return slices.Concat(o.at(validation, "webhooks.*.clientConfig.caBundle"), o.at(partsCRD, "spec.conversion.webhook.clientConfig.caBundle"))
}

func (o objects) injections() (found []any) {
	for _, name := range []string{validation, partsCRD} {
		annotations, _ := o.at(name, "metadata.annotations")[0].(values)
		found = append(found, annotations[injectCA])
	}
	return found
}

// verifyCertificate checks a Secret as a client with that caBundle would.
func verifyCertificate(t *testing.T, secret values, caBundle any, host string) {
	t.Helper()
	decode := func(text any) []byte { return must(base64.StdEncoding.DecodeString(text.(string)))(t) }
	data := secret["data"].(values)
	pair := must(tls.X509KeyPair(decode(data["tls.crt"]), decode(data["tls.key"])))(t)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(decode(caBundle))
	must(pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host}))(t)
}

func TestCertificatesWhereTheManifestsHaveNone(t *testing.T) {
	files := scaffoldChart(t, scaffold(t))
	rendered := render(t, files, nil)
	for _, caBundle := range rendered.caBundles() {
		verifyCertificate(t, rendered["Secret scaffold-webhook-cert"], caBundle, "scaffold-webhook.there.svc")
	}
	equal(t, "the volume", rendered.at(scaffoldPod, pod+"volumes.*.secret.secretName"), []any{"scaffold-webhook-cert"})
	equal(t, "the mount", rendered.at(scaffoldPod, pod+"containers.*.volumeMounts.*.mountPath"), []any{"/tmp/k8s-webhook-server/serving-certs"})

	rendered = render(t, files, certificatesBy("cert-manager"))
	equal(t, "objects", rendered.ofKind("Certificate", "Issuer", "Secret"), []string{"Certificate scaffold-serving-cert", "Issuer scaffold-selfsigned"})
	equal(t, "names", rendered.at("Certificate scaffold-serving-cert", "spec.dnsNames"), []any{[]any{"scaffold-webhook.there.svc", "scaffold-webhook.there.svc.cluster.local"}})
	equal(t, "injections", rendered.injections(), []any{"there/scaffold-serving-cert", "there/scaffold-serving-cert"})
	equal(t, "caBundles", rendered.caBundles(), []any{nil, nil})
}

func TestCertificatesFromCertManager(t *testing.T) {
	files := scaffoldChart(t, scaffoldWithExtras(t))
	rendered := render(t, files, nil)
	equal(t, "objects", rendered.ofKind("Certificate", "Issuer", "Secret"), []string{"Certificate metrics", "Certificate serving", "Issuer own"})
	equal(t, "injections", rendered.injections(), []any{"there/serving", "there/serving"})
	equal(t, "caBundles", rendered.caBundles(), []any{nil, nil})

	rendered = render(t, files, certificatesBy("generated"))
	equal(t, "objects", rendered.ofKind("Certificate", "Issuer", "Secret"), []string{"Secret metrics-cert", "Secret serving-cert"})
	equal(t, "injections", rendered.injections(), []any{nil, nil})
	for _, caBundle := range rendered.caBundles() {
		verifyCertificate(t, rendered["Secret serving-cert"], caBundle, "scaffold-webhook.there.svc")
		verifyCertificate(t, rendered["Secret metrics-cert"], caBundle, "own-metrics.there.svc")
	}
}

func TestCertificatesLeftToTheOperator(t *testing.T) {
	files := scaffoldChart(t, scaffold(t)+rotatorSecret)
	rendered := render(t, files, nil)
	equal(t, "the Secret", rendered["Secret scaffold-cert"]["data"], any(values{"tls.crt": "", "tls.key": ""}))
	equal(t, "caBundles", rendered.caBundles(), []any{nil, nil})
	equal(t, "volumes", rendered.at(scaffoldPod, pod+"volumes"), []any{nil})

	rendered = render(t, files, certificatesBy("generated"))
	verifyCertificate(t, rendered["Secret scaffold-cert"], rendered.caBundles()[0], "scaffold-webhook.there.svc")
}
