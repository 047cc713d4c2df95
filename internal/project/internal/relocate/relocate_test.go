package relocate_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/project/internal/relocate"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

func object(apiVersion, kind, fields string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: subject}, %s}", apiVersion, kind, fields)
}

func pod(fields string) string {
	return object("apps/v1", "Deployment", "spec: {template: {spec: {"+fields+"}}}")
}

func container(fields string) string { return pod("containers: [{" + fields + "}]") }

func variable(name, value string) string {
	return container(fmt.Sprintf("env: [{name: %s, value: %q}]", name, value))
}

func file(text string) string {
	return object("v1", "ConfigMap", fmt.Sprintf("data: {file: %q}", text))
}

func rbac(kind, fields string) string { return object("rbac.authorization.k8s.io/v1", kind, fields) }

// Each case has a verdict for each of these: a name that means nothing else, the operator's own name, a common word, and a shared namespace.
var namespaces = []string{"op-system", "op", "system", "default"}

// In a case, NS is the mention. F says that it follows, ? that it stays and is named, and - that it stays in silence.
var cases = [][2]string{
	{"FFFF", rbac("ClusterRoleBinding", "subjects: [{kind: ServiceAccount, name: op, namespace: NS}]")},
	{"FFFF", rbac("ClusterRoleBinding", `subjects: [{kind: User, name: "system:serviceaccount:NS:runner"}]`)},
	{"FFF?", rbac("ClusterRoleBinding", `subjects: [{kind: Group, name: "system:serviceaccounts:NS"}]`)},
	{"FFF?", rbac("ClusterRole", "rules: [{resources: [namespaces], resourceNames: [NS]}]")},
	{"----", rbac("ClusterRole", "rules: [{apiGroups: [NS, hook.NS], resources: [secrets], resourceNames: [NS]}]")},
	{"FFFF", object("a.test/v1", "FlowSchema", "spec: {rules: [{subjects: [{serviceAccount: {name: a, namespace: NS}}]}]}")},
	{"FFFF", object("a.test/v1", "Binding", "spec: {paramRef: {name: a, namespace: NS}}")},
	{"FFF?", object("a.test/v1", "Policy", "spec: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NS}}}")},
	{"????", object("a.test/v1", "Policy", "spec: {namespaceSelector: {matchLabels: {name: NS}}}")},
	{"----", object("a.test/v1", "Policy", "spec: {podSelector: {matchLabels: {app: NS}, matchExpressions: [{key: app, values: [NS]}]}}")},
	{"FFFF", object("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration",
		"webhooks: [{namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, values: [other, NS]}]}}]")},
	{"FFF?", object("a.test/v1", "Policy", `matchConditions: [{expression: "!(request.namespace in ['other', 'NS'])"}]`)},
	{"FFF?", object("a.test/v1", "Policy", `matchConditions: [{expression: "object.metadata.namespace != 'NS'"}]`)},
	{"FFFF", object("cert-manager.io/v1", "Certificate", "spec: {dnsNames: [any.NS, any.NS.svc, any.NS.svc.cluster.local]}")},
	{"----", object("cert-manager.io/v1", "Certificate", "spec: {dnsNames: [NS.example.com, www.NS.example.com]}")},
	{"FFF?", pod("affinity: {podAffinity: {terms: [{namespaces: [NS]}]}}")},
	{"----", container("name: NS, image: NS/NS, command: [NS], volumeMounts: [{name: NS, mountPath: /etc/NS}]")},
	{"FFFF", container("args: [--leader-election-namespace=NS]")},
	{"FFFF", container("args: [--namespace, NS]")},
	{"FFF?", container(`args: ["--skip-namespaces=other,NS"]`)},
	{"FFF?", container(`command: [sh, -c, "kubectl -n NS get pods"]`)},
	{"F???", container("args: [--home=NS]")},
	{"????", container("args: [--leader-election-id=NS]")},
	{"????", container("args: [--metrics-namespace=NS]")},
	{"????", container("args: [--selector=app=NS]")},
	{"????", container("args: [--given-namespace=NS]")},
	{"FFFF", container("args: [--secret=NS/hook]")},
	{"F???", container("args: [--secret=NS/unknown]")},
	{"?---", container("args: [--config=/etc/NS/config.yaml]")},
	{"----", container("args: [--name=NS-config, --other=my-NS]")},
	{"FFFF", variable("OPERATOR_NAMESPACE", "NS")},
	{"F???", variable("HOME_OF_IT", "NS")},
	{"----", variable("AGENT_IMAGE", "NS/hook")},
	{"?---", variable("AGENT", "r.test/NS/hook:v1")},
	{"FFFF", variable("URL", "https://hook.NS.svc:443/path")},
	{"FFFF", variable("PEER", "pod-0.hook.NS:8080")},
	{"F???", variable("URL", "http://theirs.NS.svc.cluster.local")},
	{"????", variable("URL", "http://theirs.NS:9090")},
	{"----", variable("GROUP", "hook.NS.example.com")},
	{"FFF?", variable("URL", "/api/v1/namespaces/NS/pods")},
	{"FFFF", file("election:\n  leaseNamespace: NS\n  id: a\n")},
	{"FFF?", file("namespaces:\n  - other\n  - NS\nmore: 1\n")},
	{"FFFF", file(`{"namespace": "NS"}`)},
	{"FFFF", file(`up{job="a",namespace="NS"}`)},
	{"?---", file("# It uses the NS settings.\n")},
	{"????", object("v1", "Secret", "stringData: {url: hook.NS.svc}")},
	{"????", object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "spec: {versions: [{properties: {namespace: {default: NS}}}]}")},
	{"?---", object("apiextensions.k8s.io/v1", "CustomResourceDefinition", `spec: {versions: [{default: NS, rule: "self.mode == 'NS'"}]}`)},
	{"----", object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "spec: {versions: [{properties: {default: {description: NS}}}]}")},
	{"----", object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "spec: {group: NS, versions: [{schema: {description: hook.NS.svc}}]}")},
}

func parse(t *testing.T, text, namespace string) []*manifest.Object {
	objects, err := manifest.Parse([]byte("---\n"+strings.ReplaceAll(text, "NS", namespace)), "test")
	testenv.Must(t, err)
	return objects
}

func asJSON(o *manifest.Object) string {
	text, _ := json.Marshal(o.Object)
	return string(text)
}

func TestVerdicts(t *testing.T) {
	const others = "\n---\n{apiVersion: v1, kind: Service, metadata: {name: hook, namespace: NS}}" +
		"\n---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: runner, namespace: NS}}"
	for _, c := range cases {
		for i, namespace := range namespaces {
			objects := parse(t, c[1]+others, namespace)
			doubts := relocate.Objects(objects, relocate.Move{
				From: namespace, To: "there", Operator: "op", Given: []string{"--given-namespace=" + namespace},
			})
			want := namespace
			if c[0][i] == 'F' {
				want = "there"
			}
			if got := asJSON(objects[0]); got != asJSON(parse(t, c[1], want)[0]) || (len(doubts) > 0) != (c[0][i] == '?') {
				t.Errorf("from %s, want %c: got %s, and the doubts %q", namespace, c[0][i], got, doubts)
			}
		}
	}
}

func TestWhatBelongsToKubernetesStays(t *testing.T) {
	objects := parse(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: a, namespace: NS},
  roleRef: {kind: Role, name: extension-apiserver-authentication-reader}, subjects: [{kind: ServiceAccount, name: a, namespace: NS}]}`, "kube-system")
	relocate.Objects(objects, relocate.Move{From: "kube-system", To: "there"})
	testenv.Contains(t, asJSON(objects[0]), `"metadata":{"name":"a","namespace":"kube-system"}`, `"name":"a","namespace":"there"}]`)

	objects = parse(t, variable("API", "https://kubernetes.NS.svc"), "default")
	if doubts := relocate.Objects(objects, relocate.Move{From: "default", To: "there"}); len(doubts) > 0 {
		t.Errorf("doubts: %q", doubts)
	}
	testenv.Contains(t, asJSON(objects[0]), "kubernetes.default.svc")
}
