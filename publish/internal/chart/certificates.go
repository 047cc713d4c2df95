package chart

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

//go:embed static/certificates.tpl
var certificateHelper string

// Who makes an operator's certificates.
const (
	byChart       = "generated"
	byCertManager = "cert-manager"
	byOperator    = "operator"
)

const (
	injectCA       = "cert-manager.io/inject-ca-from"
	injectCASecret = "cert-manager.io/inject-ca-from-secret"
)

// modes is the term that reads the choice.
type modes string

func (m modes) is(mode string) string    { return fmt.Sprintf("eq %s %q", m, mode) }
func (m modes) isNot(mode string) string { return fmt.Sprintf("ne %s %q", m, mode) }

// issued is a Secret with a certificate, and the cert-manager Certificate that describes it.
type issued struct {
	certificate *template
	spec        object
	secret      string
}

func (i *issued) id() string {
	if i.certificate.namespace == yamlgen.ReleaseNamespace {
		return i.secret
	}
	return i.certificate.namespace + "/" + i.secret
}

func (i *issued) reference() string { return i.certificate.namespace + "/" + i.certificate.name }

func issuedBy(certificate *template) *issued {
	spec := child(certificate.fields, "spec")
	return &issued{certificate: certificate, spec: spec, secret: textAt(spec, "secretName")}
}

// trust is a client that must trust a certificate.
type trust struct {
	in     *template
	client object
	// of is nil until the chart has added a Certificate for a server that had none.
	of *issued
}

func (t trust) host() string {
	return textAt(t.client, "service", "name") + "." + textAt(t.client, "service", "namespace") + ".svc"
}

// certificates gives the webhooks of a chart their certificates, and their clients the CA.
type certificates struct {
	*draft
	// issued are the Secrets that the chart can generate, by issued.id.
	issued map[string]*issued
}

// declareChoice lets the values choose who makes the operator's certificates.
// The choice is global because conversion webhooks are in the subchart.
func (cs *certificates) declareChoice(w *workload) {
	op := w.op
	var all []*issued
	for _, t := range cs.owned(op, manifest.Certificate) {
		all = append(all, issuedBy(t))
	}
	trusts := cs.trusts(op, all)
	if len(all) == 0 && len(trusts) == 0 {
		return
	}
	value := path{"global", Key(op.Name), "certificates"}
	mode, own := modes(value.ref()), byCertManager
	// A generated Certificate stands for one that the project's chart made by itself.
	if len(all) > 0 && !slices.ContainsFunc(all, func(c *issued) bool { return !c.certificate.Generated }) {
		own = byChart
	}
	if bare := slices.DeleteFunc(slices.Clone(trusts), func(t trust) bool { return t.of != nil }); len(bare) > 0 {
		s := findServing(cs.templateSet, op)
		if s.managed || slices.ContainsFunc(bare, func(t trust) bool { return t.client["caBundle"] != nil }) {
			own = byOperator
		} else if len(all) == 0 {
			own = byChart
		}
		// A Certificate whose names were never filled in is still the one that is mounted.
		i := slices.IndexFunc(all, func(c *issued) bool { return c.id() == s.secret })
		if i < 0 {
			i, all = len(all), append(all, cs.addCertificate(op, s.secret))
			s.mount(w, mode)
		} else if !all[i].certificate.Generated {
			own = byCertManager
		}
		for n, t := range trusts {
			if t.of == nil {
				trusts[n].of = all[i]
			}
		}
	}
	cs.declare(value, own, oneOf(byChart, byCertManager, byOperator), "Who makes the operator's certificates.\n"+
		"generated: the chart, once; but anew at every \"helm template\", as under Argo CD.\n"+
		"cert-manager: needs it in the cluster.\noperator: the operator itself, or you.")
	if own == byCertManager {
		cs.generated.set(value, byChart)
	}
	for _, t := range cs.owned(op) {
		// Where the manifests use cert-manager only on the side, their own objects stay by default.
		if group := t.GroupKind().Group; group == manifest.Certificate.Group && own == byOperator && !t.added {
			t.require(mode.isNot(byChart))
			cs.generated.set(value, byChart)
		} else if group == manifest.Certificate.Group {
			t.require(mode.is(byCertManager))
		}
	}
	for _, t := range trusts {
		cs.trust(t, mode, own)
	}
	for _, c := range all {
		cs.generate(op, c, mode, own)
	}
	cs.notes.addIf(mode.is(byChart), fmt.Sprintf("The certificates of %s are generated. They last ten years, and upgrades keep them.", op.Name))
}

// trusts finds the clients of the Certificates, and those of the operator's pod.
func (cs *certificates) trusts(op *bundle.Operator, all []*issued) []trust {
	var trusts []trust
	for _, in := range cs.owned(op) {
		for _, client := range clients(in) {
			t := trust{in: in, client: client}
			i := slices.IndexFunc(all, func(c *issued) bool {
				return textAt(in.fields, "metadata", "annotations", injectCA) == c.reference() ||
					textAt(in.fields, "metadata", "annotations", injectCASecret) == c.certificate.namespace+"/"+c.secret
			})
			// The server's own certificate comes first: a CA's Secret may be older than it.
			if server := slices.IndexFunc(all, func(c *issued) bool { return slices.Contains(textsAt(c.spec, "dnsNames"), t.host()) }); server >= 0 {
				i = server
			}
			if i >= 0 {
				t.of = all[i]
			}
			if _, served := servedBy(cs.templateSet, op, client); served || t.of != nil {
				trusts = append(trusts, t)
			}
		}
	}
	return trusts
}

// addCertificate is for manifests with none. Its names are added as its clients are found.
func (cs *certificates) addCertificate(op *bundle.Operator, secret string) *issued {
	const api = "cert-manager.io/v1"
	issuer := cs.add(op, api, "Issuer", cs.freeName("Issuer", op.Name, "selfsigned"), "", object{"spec": object{"selfSigned": object{}}})
	return issuedBy(cs.add(op, api, "Certificate", cs.freeName("Certificate", op.Name, "serving-cert"), "", object{"spec": object{
		"secretName": secret, "issuerRef": object{"kind": "Issuer", "name": issuer.name},
	}}))
}

// trust gives a client its CA: directly, or by asking cert-manager to.
func (cs *certificates) trust(t trust, mode modes, own string) {
	if t.client["service"] != nil && !slices.Contains(textsAt(t.of.spec, "dnsNames"), t.host()) && t.of.certificate.added {
		extend(t.of.spec, "dnsNames", t.host(), t.host()+".cluster.local")
	}
	generated := cs.generatedKey(t.of, "ca.crt")
	if given, ok := t.client["caBundle"].(string); ok && own == byOperator {
		t.client["caBundle"] = yamlgen.Optional{If: mode.isNot(byCertManager), Value: yamlgen.Expr(
			fmt.Sprintf("or (and (%s) (%s)) %q", mode.is(byChart), generated, given))}
	} else if t.client["insecureSkipTLSVerify"] != true {
		t.client["caBundle"] = yamlgen.Optional{If: mode.is(byChart), Value: generated}
	}

	annotations := child(t.in.fields, "metadata", "annotations")
	if given, ok := annotations[injectCASecret].(string); ok {
		annotations[injectCASecret] = yamlgen.Optional{If: mode.is(byCertManager), Value: given}
	}
	if _, done := annotations[injectCA].(yamlgen.Optional); done || annotations[injectCASecret] != nil {
		return
	}
	node := yamlgen.Optional{If: mode.is(byCertManager), Value: t.of.reference()}
	switch given, ok := annotations[injectCA].(string); {
	case ok && own == byCertManager:
		node.Value = given
	case ok && own == byOperator:
		// A leftover that names no Certificate stays, as the manifests have it.
		node = yamlgen.Optional{If: mode.isNot(byChart), Value: yamlgen.Expr(
			fmt.Sprintf("ternary %s %s (%s) | quote", literal(t.of.reference()), literal(given), mode.is(byCertManager)))}
	}
	annotations[injectCA] = node
}

// literal is the term for a string that may hold the release's namespace.
func literal(text string) string {
	parts := strings.Split(text, yamlgen.ReleaseNamespace)
	for i, part := range parts {
		parts[i] = strconv.Quote(part)
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return "(print " + strings.TrimSuffix(strings.TrimPrefix(strings.Join(parts, " .Release.Namespace "), `"" `), ` ""`) + ")"
}

func (cs *certificates) generatedKey(c *issued, key string) yamlgen.Expr {
	return yamlgen.Expr(cs.call("certificate", ".", strconv.Quote(c.id()), strconv.Quote(key)))
}

// generate adds the Secret that cert-manager would have issued.
func (cs *certificates) generate(op *bundle.Operator, c *issued, mode modes, own string) {
	if first := cs.issued[c.id()]; first != nil {
		cs.Warnings = append(cs.Warnings, fmt.Sprintf("Certificates %s and %s both fill Secret %s, so one server will have the wrong names: "+
			"give each a secretName of its own",
			first.certificate.name, c.certificate.name, c.secret))
		return
	}
	cs.issued[c.id()] = c
	kind := "kubernetes.io/tls"
	if given := cs.find("Secret", c.certificate.namespace, c.secret); given != nil {
		// A Secret's type cannot change.
		kind = cmp.Or(textAt(given.fields, "type"), "Opaque")
		if own == byCertManager {
			given.require(mode.isNot(byChart))
		} else {
			given.require(mode.is(byOperator))
		}
		keepFilled(given)
	}
	data := object{}
	for _, key := range []string{"ca.crt", "tls.crt", "tls.key"} {
		data[key] = cs.generatedKey(c, key)
	}
	cs.add(op, "v1", "Secret", c.secret, mode.is(byChart), object{"type": kind, "data": data, "metadata": object{
		"namespace": c.certificate.namespace, "annotations": object{"operatorhost.dev/certificate-subject": cs.generatedKey(c, "subject")},
	}})
}

// keepFilled stops an upgrade from emptying the keys that a Secret has only as placeholders.
func keepFilled(secret *template) {
	for _, data := range manifest.Maps(secret.fields, "data") {
		for key, value := range data {
			if value == nil || value == "" {
				data[key] = yamlgen.Expr(fmt.Sprintf(`lookup "v1" "Secret" %s %q | dig "data" %q "" | quote`, literal(secret.namespace), secret.name, key))
			}
		}
	}
}

// writeHelpers adds the named templates that generate the Secrets.
func (cs *certificates) writeHelpers() {
	if len(cs.issued) == 0 {
		return
	}
	subjects := object{}
	for id, c := range cs.issued {
		subject := object{"name": c.secret, "namespace": c.certificate.namespace, "commonName": c.secret[:min(len(c.secret), 64)]}
		for _, key := range []string{"commonName", "dnsNames", "ipAddresses", "isCA"} {
			if c.spec[key] != nil {
				subject[key] = c.spec[key]
			}
		}
		subjects[id] = subject
	}
	const format = "{{/* The Secrets that the chart can generate. */}}\n{{- define %q -}}\n%s{{- end }}\n\n%s"
	cs.Files["templates/_certificates.tpl"] = fmt.Appendf(nil, format, cs.name+".certificates", yamlgen.Template(subjects, ""), cs.named(certificateHelper))
}
