package embedded_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func connect(ctx context.Context, purpose environments.Purpose) (*environments.Cluster, error) {
	return embedded.AddCluster(testenv.Host{}, "dev").Provider().Connect(ctx, environments.Request{Name: "dev", Purpose: purpose})
}

func newClient(t *testing.T) *kubernetes.Clientset {
	return kubernetes.NewForConfigOrDie(testenv.Config(t))
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func gone[T any](_ T, err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return errors.Join(errors.New("it is still there"), err)
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }

func TestChildIsCollected(t *testing.T) {
	t.Parallel()
	ctx, maps := t.Context(), newClient(t).CoreV1().ConfigMaps("default")
	owner := must(maps.Create(ctx, &corev1.ConfigMap{ObjectMeta: named("owner")}, metav1.CreateOptions{}))(t)
	child := &corev1.ConfigMap{ObjectMeta: named("child")}
	child.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: owner.Name, UID: owner.UID}}
	must(maps.Create(ctx, child, metav1.CreateOptions{}))(t)
	if err := maps.Delete(ctx, owner.Name, metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the child to go", func() error { return gone(maps.Get(ctx, child.Name, metav1.GetOptions{})) })
}

func TestChildOfANewKindIsCollected(t *testing.T) {
	t.Parallel()
	ctx, config := t.Context(), testenv.Config(t)
	crd := &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: named("widgets.example.com"),
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: "example.com", Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Plural: "widgets", Kind: "Widget"},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: "v1", Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object"}},
			}},
		},
	}
	must(clientset.NewForConfigOrDie(config).ApiextensionsV1().CustomResourceDefinitions().Create(ctx, crd, metav1.CreateOptions{}))(t)
	widgets := dynamic.NewForConfigOrDie(config).Resource(schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "widgets"}).Namespace("default")
	var owner *unstructured.Unstructured
	testenv.Eventually(t, "the kind to be served", func() (err error) {
		owner, err = widgets.Create(ctx, &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "example.com/v1", "kind": "Widget", "metadata": map[string]any{"name": "owner"},
		}}, metav1.CreateOptions{})
		return err
	})

	maps := newClient(t).CoreV1().ConfigMaps("default")
	child := &corev1.ConfigMap{ObjectMeta: named("child-of-widget")}
	child.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())}
	must(maps.Create(ctx, child, metav1.CreateOptions{}))(t)
	// Only a collector that watches the new kind lifts the finalizer that this adds.
	if err := widgets.Delete(ctx, "owner", metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)}); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the owner to go", func() error { return gone(widgets.Get(ctx, "owner", metav1.GetOptions{})) })
	testenv.Eventually(t, "the child to go", func() error { return gone(maps.Get(ctx, child.Name, metav1.GetOptions{})) })
}

func TestNamespaceCanBeDeletedAndMadeAgain(t *testing.T) {
	t.Parallel()
	ctx, core := t.Context(), newClient(t).CoreV1()
	fill := func() {
		must(core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: named("twice")}, metav1.CreateOptions{}))(t)
		// A pod is admitted only once the namespace has its default service account.
		testenv.Eventually(t, "a pod to be admitted", func() error {
			pod := &corev1.Pod{ObjectMeta: named("pod"), Spec: corev1.PodSpec{
				PriorityClassName: "system-cluster-critical",
				Containers:        []corev1.Container{{Name: "main", Image: "none"}},
			}}
			_, err := core.Pods("twice").Create(ctx, pod, metav1.CreateOptions{})
			return err
		})
	}
	fill()
	if err := core.Namespaces().Delete(ctx, "twice", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the namespace to go", func() error { return gone(core.Namespaces().Get(ctx, "twice", metav1.GetOptions{})) })
	fill()
}

func TestRolesAreAggregated(t *testing.T) {
	t.Parallel()
	ctx, roles := t.Context(), newClient(t).RbacV1().ClusterRoles()
	must(roles.Create(ctx, &rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{Name: "gadget-viewer", Labels: map[string]string{"rbac.authorization.k8s.io/aggregate-to-view": "true"}},
		Rules:      []rbacv1.PolicyRule{{APIGroups: []string{"example.com"}, Resources: []string{"gadgets"}, Verbs: []string{"get"}}},
	}, metav1.CreateOptions{}))(t)
	testenv.Eventually(t, "the rule to reach admin", func() error {
		admin := must(roles.Get(ctx, "admin", metav1.GetOptions{}))(t)
		if !slices.ContainsFunc(admin.Rules, func(r rbacv1.PolicyRule) bool { return slices.Contains(r.Resources, "gadgets") }) {
			return fmt.Errorf("none of its %d rules is ours", len(admin.Rules))
		}
		return nil
	})
}

func TestServiceAccountHasOnlyItsRole(t *testing.T) {
	t.Parallel()
	ctx, admin := t.Context(), newClient(t)
	accounts := admin.CoreV1().ServiceAccounts("default")
	must(accounts.Create(ctx, &corev1.ServiceAccount{ObjectMeta: named("viewer")}, metav1.CreateOptions{}))(t)
	config := rest.AnonymousClientConfig(testenv.Config(t))
	config.BearerToken = must(accounts.CreateToken(ctx, "viewer", &authenticationv1.TokenRequest{}, metav1.CreateOptions{}))(t).Status.Token
	viewer := kubernetes.NewForConfigOrDie(config).CoreV1()

	if _, err := viewer.ConfigMaps("default").List(ctx, metav1.ListOptions{}); !apierrors.IsForbidden(err) {
		t.Fatalf("with no role, got %v, want Forbidden", err)
	}
	must(admin.RbacV1().RoleBindings("default").Create(ctx, &rbacv1.RoleBinding{
		ObjectMeta: named("viewer"),
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "view"},
		Subjects:   []rbacv1.Subject{{Kind: "ServiceAccount", Name: "viewer", Namespace: "default"}},
	}, metav1.CreateOptions{}))(t)
	testenv.Eventually(t, "the binding to hold", func() error {
		_, err := viewer.ConfigMaps("default").List(ctx, metav1.ListOptions{})
		return err
	})
	if _, err := viewer.Secrets("default").List(ctx, metav1.ListOptions{}); !apierrors.IsForbidden(err) {
		t.Fatalf("listing secrets as a viewer: got %v, want Forbidden", err)
	}
}

func TestServerKnowsItsVersion(t *testing.T) {
	t.Parallel()
	if v := must(newClient(t).Discovery().ServerVersion())(t); !strings.HasPrefix(v.GitVersion, "v1."+v.Minor+".") {
		t.Fatalf("got %#v", v)
	}
}

func TestOnlyRunsAreServed(t *testing.T) {
	if _, err := connect(t.Context(), environments.ForDeploy); err == nil || !strings.Contains(err.Error(), "no nodes") {
		t.Errorf("deploy: got %v, want a refusal with the reason", err)
	}
	if _, err := connect(t.Context(), environments.ForExisting); !errors.Is(err, environments.ErrNoCluster) {
		t.Errorf("existing: got %v, want ErrNoCluster", err)
	}
}

func TestClusterIPIsNeverDialled(t *testing.T) {
	t.Parallel()
	ctx, client := t.Context(), newClient(t)
	must(client.CoreV1().Services("default").Create(ctx, &corev1.Service{
		ObjectMeta: named("hook"), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 443}}},
	}, metav1.CreateOptions{}))(t)
	hooked := map[string]string{"hooked": "yes"}
	must(client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Create(ctx, &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: named("hook"),
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name: "hook.example.test", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
			ClientConfig:   admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: "default", Name: "hook"}},
			ObjectSelector: &metav1.LabelSelector{MatchLabels: hooked},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"configmaps"}},
			}},
		}},
	}, metav1.CreateOptions{}))(t)
	testenv.Eventually(t, "the call to fail for want of endpoints", func() error {
		_, err := client.CoreV1().ConfigMaps("default").Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "hooked", Labels: hooked}},
			metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if !strings.Contains(fmt.Sprint(err), "no endpoints available") {
			return errors.Join(errors.New("it has not"), err)
		}
		return nil
	})
}
