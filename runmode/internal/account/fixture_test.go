package account

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/runmode/internal/rights"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type fixture struct {
	*Account
	t         *testing.T
	namespace string
	config    *rest.Config
	operator  kubernetes.Interface

	mu     sync.Mutex
	denied []rights.Right
}

func newFixture(t *testing.T) *fixture { return newFixtureIn(t, testenv.Config(t)) }

func newFixtureIn(t *testing.T, admin *rest.Config) *fixture {
	owner, err := ownership.New(admin, "test")
	testenv.Must(t, err)
	f := &fixture{t: t, namespace: "n" + owner.ID()}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	f.Account, err = Start(ctx, Input{Config: admin, Owner: owner, Name: "widget", Denied: func(d rights.Right) {
		f.mu.Lock()
		defer f.mu.Unlock()
		if !slices.Contains(f.denied, d) {
			f.denied = append(f.denied, d)
		}
	}})
	testenv.Must(t, err)
	t.Cleanup(func() {
		f.Close()
		_, err := owner.Close(context.Background())
		testenv.Must(t, err)
	})
	_, err = f.admin.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: f.namespace}}, metav1.CreateOptions{})
	testenv.Must(t, err)
	f.config, err = clientcmd.NewDefaultClientConfig(*f.Proxy().Kubeconfig("widget", f.namespace), nil).ClientConfig()
	testenv.Must(t, err)
	f.config.QPS = -1
	f.operator = kubernetes.NewForConfigOrDie(f.config)
	return f
}

// project has RBAC objects, in which HOME is the namespace and POD the pod's account.
func (f *fixture) project(objects ...string) *project.Project {
	var text string
	for _, o := range objects {
		text += "---\napiVersion: rbac.authorization.k8s.io/v1\n" + o + "\n"
	}
	text = strings.ReplaceAll(text, "POD", "{kind: ServiceAccount, name: controller, namespace: HOME}")
	parsed, err := manifest.Parse([]byte(strings.ReplaceAll(text, "HOME", f.namespace)), "rbac.yaml")
	testenv.Must(f.t, err)
	p := &project.Project{Namespace: f.namespace, Deployment: &appsv1.Deployment{}, Objects: parsed}
	p.Deployment.Spec.Template.Spec.ServiceAccountName = "controller"
	return p
}

func (f *fixture) grant(objects ...string) {
	f.t.Helper()
	testenv.Must(f.t, f.Apply(f.t.Context(), f.project(objects...)))
}

func role(kind, metadata, verbs, resource string) string {
	return "kind: " + kind + "\nmetadata: {" + metadata + "}\nrules: [{apiGroups: [''], resources: [" + resource + "], verbs: [" + verbs + "]}]"
}

func binding(kind, metadata, roleKind, roleName, subject string) string {
	return "kind: " + kind + "\nmetadata: {" + metadata + "}\nroleRef: {kind: " + roleKind + ", name: " + roleName + "}\nsubjects: [" + subject + "]"
}

var managerBinding = binding("ClusterRoleBinding", "name: HOME", "ClusterRole", "HOME", "POD")

func (f *fixture) may(want bool, verb, resource, namespace string) {
	f.t.Helper()
	review, err := f.operator.AuthorizationV1().SelfSubjectAccessReviews().Create(f.t.Context(), &authorizationv1.SelfSubjectAccessReview{
		Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: verb, Resource: resource, Namespace: namespace}},
	}, metav1.CreateOptions{})
	testenv.Must(f.t, err)
	if review.Status.Allowed != want {
		f.t.Errorf("%s %s in %q: allowed is %v", verb, resource, namespace, !want)
	}
}

func (f *fixture) reportedOnly(markers ...string) {
	f.t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	var got []string
	for _, d := range f.denied {
		got = append(got, strings.TrimPrefix(d.Marker(), "// +kubebuilder:rbac:"))
	}
	if !slices.Equal(got, markers) {
		f.t.Errorf("reported %q, want %q", got, markers)
	}
}
