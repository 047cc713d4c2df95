package publish_test

import (
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/publish"
)

// referring has HOME wherever it refers to its namespace, which is also the operator's name.
const referring = `apiVersion: v1
kind: ServiceAccount
metadata: {name: runner, namespace: HOME, annotations: {a.test/peer: hook.HOME.svc}}
---
{apiVersion: v1, kind: Service, metadata: {name: hook, namespace: HOME}, spec: {ports: [{port: 80}]}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: HOME}
data:
  settings.yaml: |
    url: https://hook.HOME.svc/{{ .Path }}
    leaseNamespace: HOME
    group: acme.example.com
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: acme}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: acme}
subjects: [{kind: User, name: "system:serviceaccount:HOME:runner"}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: acme, namespace: HOME}
spec:
  selector: {matchLabels: {app: acme}}
  template:
    metadata: {labels: {app: acme}, annotations: {a.test/scrape: "http://hook.HOME:80/?a=<b>&c={{", a.test/plain: text}}
    spec:
      serviceAccountName: runner
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: zone
            labelSelector: {matchExpressions: [{key: app, operator: In, values: [acme]}]}
            namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [HOME]}]}
      containers:
      - name: acme
        image: r.test/acme/acme:1
        args: [--leader-election-namespace=HOME, --class=acme]
        env: [{name: POD_NAMESPACE, value: HOME}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: setup, namespace: HOME}
spec: {template: {spec: {containers: [{name: c, image: other, args: [--secret, HOME/settings]}]}}}
`

func TestTheNamespaceFollowsTheRelease(t *testing.T) {
	for _, home := range []string{"acme", "there"} {
		h := newHost(t)
		h.add("op", strings.ReplaceAll(referring, "HOME", home), offline("prod"), publish.KeepServiceAccount())
		chart := h.publish("prod")
		got := render(t, chart, nil)
		for _, metadata := range got.at("Deployment acme", "spec.template.metadata") {
			delete(metadata.(values)["annotations"].(values), "operatorhost.dev/config-checksum")
		}
		_, job, _ := strings.Cut(got.ofKind("Job")[0], " ")
		want := strings.NewReplacer("HOME", "there", "name: setup", "name: "+job).Replace(referring)
		equal(t, "the objects from "+home, got, parse(t, want))
		mentions(t, string(chart["templates/configmap-settings.yaml"]), "\n    leaseNamespace: {{ .Release.Namespace }}\n")
		equal(t, "the doubtful argument is named", strings.Contains(h.notes.String(), "Deployment acme: containers.args --class"), home == "acme")

		for key, want := range map[string]string{"other": "http://hook.there:80/?a=<b>&c={{", "a.test/scrape": "mine"} {
			set := render(t, chart, values{"op": values{"podAnnotations": values{key: "mine"}}})
			equal(t, "the annotation", set.at("Deployment acme", "spec.template.metadata.annotations")[0].(values)["a.test/scrape"], any(want))
		}
	}
}

func TestPlainYAMLFollowsItsNamespaceAndItsAccount(t *testing.T) {
	h := newHost(t)
	h.add("op", strings.ReplaceAll(referring, "HOME", "acme"), nil, publish.WithNamespace("there"))
	files := h.publish("op")
	mentions(t, string(files["clusterrolebinding-acme.yaml"]), "system:serviceaccount:there:op")
	mentions(t, string(files["configmap-settings.yaml"]), "https://hook.there.svc/")
	mentions(t, h.notes.String(), `"acme" may mean the operator's namespace`, "--class")
}
