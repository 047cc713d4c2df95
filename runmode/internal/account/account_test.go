package account

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-tools/pkg/rbac"

	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/runmode/internal/rights"
)

func TestOnlyThePodsRightsAreGranted(t *testing.T) {
	f := newFixture(t)
	// A deployed copy's role, with more than the manifests now give.
	deployed, err := f.admin.RbacV1().ClusterRoles().Create(t.Context(), &rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{Name: f.namespace, Labels: map[string]string{"part": f.namespace}},
		Rules:      []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"secrets"}, Verbs: []string{"get"}}},
	}, metav1.CreateOptions{})
	testenv.Must(t, err)
	long := strings.Repeat("a", 253)
	f.grant(
		role("ClusterRole", "name: HOME, labels: {part: HOME, rbac.authorization.k8s.io/aggregate-to-view: 'true'}", "list", "nodes"), managerBinding,
		role("ClusterRole", "name: part, labels: {part: HOME}", "delete", "pods"),
		"kind: ClusterRole\nmetadata: {name: whole}\naggregationRule: {clusterRoleSelectors: [{matchLabels: {part: HOME}}]}",
		binding("RoleBinding", "name: whole, namespace: HOME", "ClusterRole", "whole", "{kind: Group, name: 'system:serviceaccounts:HOME'}"),
		role("Role", "name: "+long+", namespace: default", "create", "events"),
		binding("RoleBinding", "name: "+long+", namespace: default", "Role", long, "POD, {kind: User, name: alice}"),
		binding("RoleBinding", "name: outside, namespace: HOME", "ClusterRole", "view", "POD"),
		binding("RoleBinding", "name: missing, namespace: HOME", "Role", "missing", "POD"),
		binding("ClusterRoleBinding", "name: other", "ClusterRole", "cluster-admin", "{kind: ServiceAccount, name: controller, namespace: default}"),
	)
	f.may(true, "list", "nodes", "")
	f.may(true, "delete", "pods", f.namespace)
	f.may(false, "delete", "pods", "default")
	f.may(true, "create", "events", "default")
	f.may(false, "create", "events", f.namespace)
	f.may(true, "list", "services", f.namespace)
	f.may(false, "get", "secrets", f.namespace)

	for _, ref := range f.made {
		o, err := f.in.Owner.Client(ref).Get(t.Context(), ref.Name, metav1.GetOptions{})
		testenv.Must(t, err)
		if text, _ := json.Marshal(o); strings.Contains(string(text), "aggregate-to") || strings.Contains(string(text), "alice") {
			t.Errorf("the copy reaches others: %s", text)
		}
	}
	after, err := f.admin.RbacV1().ClusterRoles().Get(t.Context(), deployed.Name, metav1.GetOptions{})
	if testenv.Must(t, err); after.ResourceVersion != deployed.ResourceVersion {
		t.Error("the deployed role was changed")
	}
}

func TestApplyFollowsTheManifests(t *testing.T) {
	f := newFixture(t)
	f.grant(role("ClusterRole", "name: HOME", "get", "secrets"), managerBinding)
	f.grant(role("ClusterRole", "name: HOME", "list", "secrets"), managerBinding)
	f.may(true, "list", "secrets", "")
	f.may(false, "get", "secrets", "")

	before := f.made
	f.grant(binding("ClusterRoleBinding", "name: HOME", "ClusterRole", "view", "POD"))
	f.may(true, "list", "pods", "")
	f.may(false, "list", "secrets", "")
	for _, ref := range before[1:] {
		if _, err := f.in.Owner.Client(ref).Get(t.Context(), ref.Name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			t.Errorf("%s is still there: %v", ref, err)
		}
	}
	err := f.Apply(t.Context(), f.project(binding("RoleBinding", "name: b, namespace: nowhere", "ClusterRole", "view", "POD")))
	testenv.ErrorContains(t, err, "rbac.yaml:", `create the namespace "nowhere"`)
}

func TestDenialsNameTheirMarkers(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	f.grant(role("ClusterRole", "name: HOME", "create", "pods"), managerBinding)
	for _, encoding := range []string{runtime.ContentTypeProtobuf, runtime.ContentTypeJSON} {
		f.config.ContentType = encoding
		client := kubernetes.NewForConfigOrDie(f.config)
		if _, err := client.CoreV1().Secrets(f.namespace).List(ctx, metav1.ListOptions{}); !apierrors.IsForbidden(err) {
			t.Errorf("the operator got %v", err)
		}
		_, _ = client.AppsV1().Deployments(f.namespace).GetScale(ctx, "web", metav1.GetOptions{})
		_ = client.RESTClient().Get().AbsPath("/metrics").Do(ctx)
		// Admission refuses this one, and no marker would help.
		_, err := client.CoreV1().Pods(f.namespace).Create(ctx, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "pod"},
			Spec:       corev1.PodSpec{PriorityClassName: "none", Containers: []corev1.Container{{Name: "c", Image: "i"}}},
		}, metav1.CreateOptions{})
		if !apierrors.IsForbidden(err) {
			t.Errorf("admission gave %v", err)
		}
	}
	f.reportedOnly(`groups="",resources=secrets,verbs=list`, "groups=apps,resources=deployments/scale,verbs=get", "urls=/metrics,verbs=get")
	testenv.Contains(t, f.denied[0].String(), "list secrets in namespace "+f.namespace)
}

func TestControllerGenReadsTheMarkers(t *testing.T) {
	for _, d := range []rights.Right{
		{Verb: "get", Resource: "pods/log"}, {Verb: "list", Group: "3scale.net", Resource: "*"},
		{Verb: "update", Group: "my-group.x-k8s.io", Resource: "widgets/finalizers"}, {Verb: "get", URL: "/a,b;c"}, {Verb: "get", URL: "/metrics"},
	} {
		parsed, err := rbac.RuleDefinition.Parse(strings.TrimPrefix(d.Marker(), "// "))
		testenv.Must(t, err)
		rule := parsed.(rbac.Rule)
		one := func(values []string) string { return strings.Join(values, " and ") }
		if got := (rights.Right{Verb: one(rule.Verbs), Group: one(rule.Groups), Resource: one(rule.Resources), URL: one(rule.URLs)}); got != d {
			t.Errorf("%s reads as %#v", d.Marker(), rule)
		}
	}
}

func TestOwnersAreReadFromEveryEncoding(t *testing.T) {
	const owner = `{"kind":"Widget","name":"w"}`
	info, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), runtime.ContentTypeProtobuf)
	protobuf, err := runtime.Encode(scheme.Codecs.EncoderForVersion(info.Serializer, corev1.SchemeGroupVersion),
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{Kind: "Widget"}}}})
	testenv.Must(t, err)
	for _, body := range []string{
		string(protobuf), `{"metadata":{"ownerReferences":[` + owner + `]}}`, "metadata:\n  ownerReferences: [" + owner + "]",
		`[{"op":"add","value":` + owner + `}]`, `[{"op":"add","value":1},{"op":"add","value":[` + owner + `]}]`,
	} {
		if owners := ownersIn([]byte(body)); len(owners) == 0 || owners[len(owners)-1].Kind != "Widget" {
			t.Errorf("%q has owners %v", body, owners)
		}
	}
}

func TestTheProxyNeedsItsSecretAndRefreshesTheToken(t *testing.T) {
	f := newFixture(t)
	f.grant(role("ClusterRole", "name: HOME", "list", "secrets"), managerBinding)
	for _, token := range []string{"", "wrong"} {
		config := rest.CopyConfig(f.config)
		config.BearerToken = token
		if _, err := kubernetes.NewForConfigOrDie(config).CoreV1().Secrets("").List(t.Context(), metav1.ListOptions{}); !apierrors.IsUnauthorized(err) {
			t.Errorf("the token %q got %v", token, err)
		}
	}
	f.tokens.mu.Lock()
	f.tokens.token, f.tokens.now = "about to expire", func() time.Time { return time.Now().Add(tokenLifetime * 3 / 4) }
	f.tokens.mu.Unlock()
	f.may(true, "list", "secrets", "")
}

func TestWatchesStreamAndConnectionsUpgrade(t *testing.T) {
	f := newFixture(t)
	f.grant(role("ClusterRole", "name: HOME", "watch", "secrets"), managerBinding)
	watch, err := f.operator.CoreV1().Secrets(f.namespace).Watch(t.Context(), metav1.ListOptions{ResourceVersion: "0"})
	testenv.Must(t, err)
	defer watch.Stop()
	_, err = f.admin.CoreV1().Secrets(f.namespace).Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "news"}}, metav1.CreateOptions{})
	testenv.Must(t, err)
	testenv.Contains(t, fmt.Sprint((<-watch.ResultChan()).Object), "news")

	f.config.NextProtos = []string{"http/1.1"}
	client, err := rest.HTTPClientFor(f.config)
	testenv.Must(t, err)
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, f.config.Host+"/api/v1/namespaces/"+f.namespace+"/secrets?watch=true&resourceVersion=0", nil)
	testenv.Must(t, err)
	req.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {"websocket"}, "Origin": {f.config.Host},
		"Sec-Websocket-Version": {"13"}, "Sec-Websocket-Key": {"MDEyMzQ1Njc4OWFiY2RlZg=="}}
	resp, err := client.Do(req)
	testenv.Must(t, err)
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusSwitchingProtocols {
		t.Fatalf("the upgrade got %s", resp.Status)
	}
	frame, err := bufio.NewReader(resp.Body).ReadString('}')
	testenv.Must(t, err)
	testenv.Contains(t, frame, "news")
	f.Close()
	// This returns only if Close has ended the connection.
	_, _ = io.Copy(io.Discard, resp.Body)
}
