package publish_test

import (
	"crypto/x509"
	"encoding/base64"
	"os"
	"path/filepath"
	"slices"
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

func TestAProjectChartsNamespaceFollowsTheRelease(t *testing.T) {
	h := hostWithChart(t, `apiVersion: apps/v1
kind: Deployment
metadata: {name: op}
spec:
  selector: {matchLabels: {home: {{ .Release.Namespace }} }}
  template:
    metadata: {labels: {home: {{ .Release.Namespace }} }}
    spec: {containers: [{name: op, image: example.test/op, args: ["--prefix=/data/{{ .Release.Namespace }}/x"]}]}
---
apiVersion: v1
kind: Service
metadata: {name: op}
spec: {selector: {home: {{ .Release.Namespace }} }, ports: [{port: 80}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "reader-{{ .Release.Namespace }}"}
`)
	rendered := render(t, h.publish("prod"), nil)
	equal(t, "the arguments", rendered.at("Deployment op", "spec.template.spec.containers.*.args"), []any{[]any{"--prefix=/data/there/x"}})
	equal(t, "the labels", slices.Concat(rendered.at("Deployment op", "spec.template.metadata.labels.home"),
		rendered.at("Deployment op", "spec.selector.matchLabels.home"), rendered.at("Service op", "spec.selector.home")), []any{"there", "there", "there"})
	mentions(t, h.notes.String(), "ClusterRole reader-op-system: metadata.name")
}

func TestARandomFieldIsNotPublished(t *testing.T) {
	h := hostWithChart(t, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata: {id: {{ .Values.id | default uuidv4 }} }\n")
	fails(t, h.write(), "data.id of ConfigMap c", "--chart-set")
	h.Operators[0].Source.ChartSet = []string{"id=fixed"}
	equal(t, "the field", render(t, h.publish("prod"), nil).at("ConfigMap c", "data.id"), []any{"fixed"})
}
