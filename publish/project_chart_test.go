package publish_test

import (
	"crypto/x509"
	"encoding/base64"
	"os"
	"path/filepath"
	"testing"

	"k8s.io/client-go/util/cert"
)

// hostWithChart declares an operator whose project has only a chart, with this template.
func hostWithChart(t *testing.T, template string) *host {
	h := newHost(t)
	op := h.add("op", "", offline("prod"))
	op.Source.Manifests = nil
	check(t, os.MkdirAll(filepath.Join(op.Source.Dir, "chart", "templates"), 0o755))
	h.edit(op, "chart/Chart.yaml", "apiVersion: v2\nname: op\nversion: 1.0.0\n")
	h.edit(op, "chart/templates/all.yaml", template)
	return h
}

func TestAProjectChartsCertificateIsMadeAnew(t *testing.T) {
	h := hostWithChart(t, string(must(os.ReadFile("testdata/own-certificate.tpl"))(t)))
	files := h.publish("prod")
	equal(t, "a second publish", h.publish("prod"), files)

	rendered := render(t, files, nil)
	equal(t, "cert-manager's objects", len(rendered.ofKind("Certificate", "Issuer")), 0)
	parsed := func(object, path string) *x509.Certificate {
		pem := must(base64.StdEncoding.DecodeString(rendered.at(object, path)[0].(string)))(t)
		return must(cert.ParseCertsPEM(pem))(t)[0]
	}
	roots := x509.NewCertPool()
	roots.AddCert(parsed("ValidatingWebhookConfiguration op", "webhooks.*.clientConfig.caBundle"))
	served := rendered["Secret keys"]["data"].(map[string]any)["tls.crt"].(string)
	leaf := must(cert.ParseCertsPEM(must(base64.StdEncoding.DecodeString(served))(t)))(t)[0]
	must(leaf.Verify(x509.VerifyOptions{DNSName: "hook.there.svc", Roots: roots}))(t)
}

func TestPlainYAMLAsksCertManagerForAProjectChartsCertificate(t *testing.T) {
	h := hostWithChart(t, string(must(os.ReadFile("testdata/own-certificate.tpl"))(t)))
	h.Operators[0].Publish[0].Environment = ""
	files := h.publish("op")
	mentions(t, string(files["validatingwebhookconfiguration-op.yaml"]), injectCA+": op-system/keys")
	mentions(t, string(files["certificate-keys.yaml"]), "hook.op-system.svc")
}

func TestARandomFieldIsNotPublished(t *testing.T) {
	h := hostWithChart(t, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata: {id: {{ .Values.id | default uuidv4 }} }\n")
	fails(t, h.write(), "data.id of ConfigMap c", "--chart-set")
	h.Operators[0].Source.ChartSet = []string{"id=fixed"}
	equal(t, "the field", render(t, h.publish("prod"), nil).at("ConfigMap c", "data.id"), []any{"fixed"})
}
