package publish_test

import (
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/environments"
)

const lackWarning = "its pod cannot start without"

func TestWhatAPodNeedsAndTheManifestsLackIsNamed(t *testing.T) {
	const (
		volume   = "{name: scratch, emptyDir: {}}"
		variable = "fieldRef: {fieldPath: metadata.namespace}"
		secret   = "{name: scratch, secret: {secretName: other}}"
	)
	for name, c := range map[string]struct{ old, reads, beside, want string }{
		"a mounted ConfigMap":  {old: volume, reads: "{name: scratch, configMap: {name: other}}", want: "(ConfigMap other)"},
		"a variable's Secret":  {old: variable, reads: "secretKeyRef: {name: other, key: k}", want: "(Secret other)"},
		"a name of other kind": {old: variable, reads: "secretKeyRef: {name: widgets-config, key: k}", want: "(Secret widgets-config)"},
		"projected, and twice": {
			old: volume, reads: "{name: scratch, projected: {sources: [{secret: {name: a}}, {secret: {name: a}}, {configMap: {name: b}}]}}",
			want: "(ConfigMap b, Secret a)",
		},
		"in another namespace": {
			old: volume, reads: secret, beside: "{apiVersion: v1, kind: Secret, metadata: {name: other, namespace: kube-system}}", want: "(Secret other)",
		},
		"optional":           {old: volume, reads: "{name: scratch, configMap: {name: other, optional: true}}"},
		"in the manifests":   {old: variable, reads: "secretKeyRef: {name: widgets-token, key: k}"},
		"in every namespace": {old: volume, reads: "{name: scratch, configMap: {name: kube-root-ca.crt}}"},
		"from cert-manager": {
			old: volume, reads: secret,
			beside: "{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: c, namespace: widgets-system}, spec: {secretName: other}}",
		},
		"from OpenShift": {
			old: volume, reads: secret,
			beside: "{apiVersion: v1, kind: Service, metadata: {name: s, namespace: widgets-system, " +
				"annotations: {service.beta.openshift.io/serving-cert-secret-name: other}}, spec: {ports: [{port: 443}]}}",
		},
	} {
		for format, env := range map[string]*environments.Environment{"chart": offline("prod"), "plain": nil} {
			t.Run(name+"/"+format, func(t *testing.T) {
				h := newHost(t)
				mentions(t, widgets(t, "widgets"), c.old)
				h.add("widgets", strings.Replace(widgets(t, "widgets"), c.old, c.reads, 1)+"---\n"+c.beside, env)
				check(t, h.write())
				equal(t, "a warning in\n"+h.notes.String(), strings.Contains(h.notes.String(), lackWarning), c.want != "")
				mentions(t, h.notes.String(), c.want)
			})
		}
	}
}

func TestACertificateThatTheChartGeneratesIsLackingOnlyInPlainYAML(t *testing.T) {
	mounted := strings.Replace(widgets(t, "widgets"), "{name: scratch, emptyDir: {}}", "{name: scratch, secret: {secretName: serving}}", 1)
	mounted = strings.Replace(mounted, "mountPath: /scratch", "mountPath: /tmp/k8s-webhook-server/serving-certs", 1)
	mounted += `---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: widgets}
webhooks:
  - name: gadgets.widgets.test
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {name: widgets-webhook, namespace: widgets-system}}
`
	for env, warned := range map[*environments.Environment]bool{offline("prod"): false, nil: true} {
		h := newHost(t)
		h.add("widgets", mounted, env)
		check(t, h.write())
		equal(t, "a warning in\n"+h.notes.String(), strings.Contains(h.notes.String(), lackWarning), warned)
	}
}
