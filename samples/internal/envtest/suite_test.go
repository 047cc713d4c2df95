//go:build linux

package envtest_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/openapi3"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/operatorhost/operatorhost/internal/testenv"
)

// The tests in this file are a user's suite, which knows nothing of apphost. Those in command_test.go run them.
var isSuite = flag.Bool("suite", false, "run as a user's suite")

func newEnvironment(t *testing.T) *envtest.Environment {
	if !*isSuite {
		t.Skip("another test runs this one")
	}
	logf.SetLogger(zap.New(zap.WriteTo(io.Discard)))
	return &envtest.Environment{UseExistingCluster: new(false), ControlPlaneStartTimeout: 3 * time.Minute, ControlPlaneStopTimeout: time.Minute}
}

func start(t *testing.T, env *envtest.Environment) client.Client {
	t.Helper()
	config, err := env.Start()
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, env.Stop()) })
	c, err := client.New(config, client.Options{})
	testenv.Must(t, err)
	return c
}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func get(t *testing.T, c client.Client, object client.Object) error {
	return c.Get(t.Context(), client.ObjectKeyFromObject(object), object)
}

var podSpec = corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "none"}}}

func claim(namespace string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: named(namespace, "data"), Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
	}}
}

func secretsWebhook() *admissionv1.ValidatingWebhookConfiguration {
	return &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: named("", "secrets"),
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name: "secrets.example.test", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
			ClientConfig: admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: "system", Name: "hooks", Path: new("/deny")}},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"secrets"}},
			}},
		}},
	}
}

func TestSuitePlain(t *testing.T) {
	ctx, env := t.Context(), newEnvironment(t)
	auditLog, policy := filepath.Join(t.TempDir(), "audit.log"), filepath.Join(t.TempDir(), "policy.yaml")
	testenv.Must(t, os.WriteFile(policy, []byte("apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: Metadata, users: [ann]}]"), 0o600))
	env.ControlPlane.GetAPIServer().Configure().Set("audit-policy-file", policy).Set("audit-log-path", auditLog).Set("v", "1").
		Append("disable-admission-plugins", "DefaultTolerationSeconds")
	env.CRDDirectoryPaths, env.ErrorIfCRDPathMissing = []string{"../../omni/config/crd/bases"}, true
	env.WebhookInstallOptions.ValidatingWebhooks = []*admissionv1.ValidatingWebhookConfiguration{secretsWebhook()}
	c := start(t, env)

	// This comes first, since the list of OpenAPI documents is replaced a second after the start.
	documents := discovery.NewDiscoveryClientForConfigOrDie(env.Config)
	apps, err := openapi3.NewRoot(documents.OpenAPIV3()).GVSpec(appsv1.SchemeGroupVersion)
	testenv.Must(t, err)
	if apps.Components.Schemas["io.k8s.api.apps.v1.Deployment"] == nil {
		t.Error("OpenAPI does not describe a Deployment")
	}
	v2, err := documents.RESTClient().Get().AbsPath("/openapi/v2").DoRaw(ctx)
	if err != nil || !strings.Contains(string(v2), "io.k8s.api.apps.v1.Deployment") {
		t.Errorf("OpenAPI v2 does not describe a Deployment (%v)", err)
	}

	orphan := &corev1.ConfigMap{ObjectMeta: named("default", "orphan")}
	orphan.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "absent", UID: "absent"}}
	testenv.Must(t, c.Create(ctx, orphan))

	t.Run("envtest's defaults and the suite's flags hold", func(t *testing.T) {
		service := &corev1.Service{ObjectMeta: named("default", "web"), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}}}
		pod, data := &corev1.Pod{ObjectMeta: named("default", "web"), Spec: podSpec}, claim("default")
		testenv.Must(t, errors.Join(c.Create(ctx, service), c.Create(ctx, pod), c.Create(ctx, data)))
		if !strings.HasPrefix(service.Spec.ClusterIP, "10.0.0.") || pod.Spec.ServiceAccountName != "" || len(pod.Spec.Tolerations) > 0 || len(data.Finalizers) != 1 {
			t.Errorf("got the address %s, the pod %+v and the claim's finalizers %v", service.Spec.ClusterIP, pod.Spec, data.Finalizers)
		}
	})

	t.Run("a user has the rights that it is given", func(t *testing.T) {
		user, err := env.AddUser(envtest.User{Name: "ann"}, nil)
		testenv.Must(t, err)
		ann, err := client.New(user.Config(), client.Options{})
		testenv.Must(t, err)
		if err := ann.List(ctx, &corev1.PodList{}); !apierrors.IsForbidden(err) {
			t.Errorf("with no rights, got %v", err)
		}
		testenv.Must(t, c.Create(ctx, &rbacv1.ClusterRoleBinding{
			ObjectMeta: named("", "ann"), Subjects: []rbacv1.Subject{{Kind: "User", Name: "ann"}},
			RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
		}))
		testenv.Eventually(t, "the binding to work", func() error { return ann.List(ctx, &corev1.PodList{}) })
		audited, err := os.ReadFile(auditLog)
		testenv.Must(t, err)
		testenv.Contains(t, string(audited), `"username":"ann"`)
	})

	t.Run("a webhook is called", func(t *testing.T) {
		options := env.WebhookInstallOptions
		server := webhook.NewServer(webhook.Options{Host: options.LocalServingHost, Port: options.LocalServingPort, CertDir: options.LocalServingCertDir})
		server.Register("/deny", &admission.Webhook{Handler: admission.HandlerFunc(func(context.Context, admission.Request) admission.Response {
			return admission.Denied("no secrets here")
		})})
		go func() { _ = server.Start(t.Context()) }()
		testenv.Eventually(t, "the webhook's answer", func() error {
			err := c.Create(ctx, &corev1.Secret{ObjectMeta: named("default", "secret")}, client.DryRunAll)
			if err == nil || !strings.Contains(err.Error(), "no secrets here") {
				return fmt.Errorf("got %w", err)
			}
			return nil
		})
	})

	// A garbage collector or a service-account controller would have had all the time since the start.
	testenv.Must(t, env.ControlPlane.APIServer.Stop())
	testenv.Must(t, env.ControlPlane.APIServer.Start())
	admin, err := env.AddUser(envtest.User{Name: "admin", Groups: []string{"system:masters"}}, nil)
	testenv.Must(t, err)
	c, err = client.New(admin.Config(), client.Options{})
	testenv.Must(t, err)
	testenv.Must(t, get(t, c, orphan))
	if err := get(t, c, &corev1.ServiceAccount{ObjectMeta: named("default", "default")}); !apierrors.IsNotFound(err) {
		t.Errorf("for the default service account, got %v", err)
	}

	testenv.Must(t, env.Stop())
	env.WebhookInstallOptions, env.CRDInstallOptions, env.CRDs, env.CRDDirectoryPaths = envtest.WebhookInstallOptions{}, envtest.CRDInstallOptions{}, nil, nil
	if err := get(t, start(t, env), orphan); !apierrors.IsNotFound(err) {
		t.Errorf("after Stop and Start, got %v, want an empty cluster", err)
	}
}

func TestSuiteWithNodesOn134(t *testing.T) {
	ctx, env := t.Context(), newEnvironment(t)
	c := start(t, env)
	version, err := discovery.NewDiscoveryClientForConfigOrDie(env.Config).ServerVersion()
	testenv.Must(t, err)
	if version.EmulationMinor != "34" {
		t.Errorf("the version is %#v", version)
	}
	namespace, labels := &corev1.Namespace{ObjectMeta: named("", "shop")}, map[string]string{"app": "web"}
	web := &appsv1.Deployment{ObjectMeta: named("shop", "web"), Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: podSpec},
	}}
	testenv.Must(t, errors.Join(c.Create(ctx, namespace), c.Create(ctx, web), c.Create(ctx, claim("shop"))))
	testenv.Eventually(t, "the Deployment to be available", func() error {
		if err := get(t, c, web); err != nil || web.Status.AvailableReplicas != 1 {
			return fmt.Errorf("got %+v, %w", web.Status, err)
		}
		return nil
	})
	testenv.Must(t, c.Delete(ctx, web))
	testenv.Eventually(t, "its pods to be collected", func() error {
		var pods corev1.PodList
		if err := c.List(ctx, &pods); err != nil || len(pods.Items) > 0 {
			return fmt.Errorf("got %d, %w", len(pods.Items), err)
		}
		return nil
	})
	testenv.Must(t, c.Delete(ctx, namespace))
	testenv.Eventually(t, "the namespace to go", func() error {
		if err := get(t, c, namespace); !apierrors.IsNotFound(err) {
			return fmt.Errorf("got %+v, %w", namespace.Status, err)
		}
		return nil
	})
}

// TestSuiteThatHangs keeps etcd's data in a folder of its own choice.
func TestSuiteThatHangs(t *testing.T) {
	env := newEnvironment(t)
	env.ControlPlane.Etcd = &envtest.Etcd{DataDir: filepath.Join(os.TempDir(), "mine")}
	start(t, env)
	fmt.Println("started")
	<-t.Context().Done()
}
