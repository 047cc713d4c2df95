package publish_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// olmBundle publishes manifests as a bundle, and returns its objects and the text of all its files.
func olmBundle(t *testing.T, h *host, manifests string) (objects, string) {
	op := h.add("widgets", manifests, nil)
	op.Publish[0].OLM = true
	check(t, os.MkdirAll(filepath.Join(op.Source.Dir, "examples"), 0o755))
	h.edit(op, "examples/all.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: other}}\n---\n{apiVersion: widgets.test/v1, kind: Gadget, metadata: {name: small}}")
	h.edit(op, "examples/broken.yaml", "{{")
	var all []string
	for name, data := range h.publish("widgets-olm") {
		if strings.HasPrefix(name, "manifests/") {
			all = append(all, string(data))
		}
	}
	h.Progress.Flush(t.Context())
	text := strings.Join(all, "\n---\n")
	return parse(t, text), text
}

const widgetsCSV = "ClusterServiceVersion widgets.v0.1.0"

func TestOLMBundle(t *testing.T) {
	h := newHost(t)
	manifests := strings.NewReplacer(
		`"--level=1"`, `"--peer=widgets-webhook.widgets-system.svc"`,
		"- {name: scratch, mountPath: /scratch}", "- {name: scratch, mountPath: /tmp/k8s-webhook-server/serving-certs/}\n            - {name: tls, mountPath: /tls}",
		"- {name: scratch, emptyDir: {}}", "- {name: scratch, secret: {secretName: issued}}\n        - {name: tls, secret: {secretName: issued}}",
	).Replace(widgets(t, "widgets")) + string(must(os.ReadFile("testdata/olm-extras.yaml"))(t))
	all, text := olmBundle(t, h, manifests)
	at := func(path string) []any { return all.at(widgetsCSV, path) }

	equal(t, "the webhooks", at("spec.webhookdefinitions.*.type"), []any{"MutatingAdmissionWebhook", "ValidatingAdmissionWebhook", "ConversionWebhook"})
	equal(t, "their names", at("spec.webhookdefinitions.*.generateName"), []any{"same.widgets.test", "w1.same.widgets.test", "cgadgets.widgets.test"})
	equal(t, "their ports", at("spec.webhookdefinitions.*.targetPort"), []any{int64(9443), int64(9443), int64(9443)})
	equal(t, "the install modes", at("spec.installModes.*.supported"), []any{false, false, false, true})
	equal(t, "the related images", at("spec.relatedImages.*.image"), []any{"registry.test:5000/widgets:1.10", "registry.test/proxy:2"})
	equal(t, "the cluster-wide rights", at("spec.install.spec.clusterPermissions.*.rules.*.resources"),
		[]any{[]any{"*"}, []any{"tokenreviews"}, []any{"subjectaccessreviews"}})
	equal(t, "the rights in the namespace", at("spec.install.spec.permissions.*.rules.*.resources"), []any{[]any{"leases"}})
	equal(t, "who else is bound", all.at("ClusterRoleBinding widgets:manager", "subjects.*.namespace"), []any{"elsewhere"})
	const pod = "spec.install.spec.deployments.*.spec.template.spec."
	equal(t, "the certificates", at(pod+"volumes.*.secret.secretName"), []any{"widgets-controller-service-cert"})
	equal(t, "the mounts", at(pod+"containers.*.volumeMounts.*.mountPath"), []any{"/tls"})
	equal(t, "the first variable", at(pod + "containers.*.env.*.name")[0], "OLM_INSTALL_NAMESPACE")
	mentions(t, text, "--peer=widgets-webhook.$(OLM_INSTALL_NAMESPACE).svc", `"name": "small"`, "olm.skipRange: '>=0.0.0 <0.1.0'", "kind: ClusterRole\n")
	for _, unwanted := range []string{"cert-manager", "kind: Job", "kind: Role\n", "\nkind: ServiceAccount", "open-sesame", "apphost-olm"} {
		equal(t, unwanted+" is there", strings.Contains(text, unwanted), false)
	}
	mentions(t, h.notes.String(), "Job migrate is left out", "RoleBinding widgets-auth-reader is left out", "Secret widgets-token holds values",
		"all.widgets.test is left out", "same.widgets.test loses its namespaceSelector", "ServiceAccount widgets loses its annotations",
		"ConfigMap address names the operator's namespace, so it is right only in widgets-system")
}

func TestOLMRunsOnlyDeployments(t *testing.T) {
	h := newHost(t)
	h.add("widgets", strings.NewReplacer("kind: Deployment", "kind: DaemonSet", "  replicas: 1\n", "").Replace(widgets(t, "widgets")), nil).Publish[0].OLM = true
	fails(t, h.write(), "runs as a DaemonSet, and OLM runs only Deployments")
}
