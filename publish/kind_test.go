package publish_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/kind"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
	"github.com/operatorhost/operatorhost/publish"
)

// program returns a function that runs helm or kubectl with none of the user's settings.
func program(t *testing.T, name string, cluster *environments.Cluster) func(args ...string) {
	testenv.RequireProgram(t, name)
	home := t.TempDir()
	kubeconfig := filepath.Join(home, "kubeconfig")
	if cluster != nil {
		check(t, clientcmd.WriteToFile(*cluster.Kubeconfig, kubeconfig))
	}
	return func(args ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), name, args...)
		cmd.Env = []string{"KUBECONFIG=" + kubeconfig, "HOME=" + home}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s %s: %v\n%s", name, strings.Join(args, " "), err, out)
		}
	}
}

func TestChartPassesHelmLint(t *testing.T) {
	helm := program(t, "helm", nil)
	h, env := newHost(t), offline("prod")
	h.add("my-operator", widgets(t, "one"), env)
	h.add("global", widgets(t, "two"), env)
	check(t, h.write())
	helm("lint", "--strict", "--with-subcharts", h.output("prod"))
}

// lent is a cluster that the test removes, where a deploy would keep it.
type lent environments.Cluster

func (l lent) Connect(context.Context, environments.Request) (*environments.Cluster, error) {
	l.Close = nil
	return (*environments.Cluster)(&l), nil
}

func TestKind(t *testing.T) {
	testenv.RequireContainers(t)
	cluster := must(kind.AddCluster(testenv.Host{}, "kind").Provider().Connect(t.Context(), environments.Request{
		Name: "kind", AppID: fmt.Sprintf("publish-%d", os.Getpid()), StateDir: t.TempDir(),
	}))(t)
	t.Cleanup(func() { check(t, cluster.Close(context.Background())) })
	env := environments.New("kind", lent(*cluster))
	config := must(cluster.RESTConfig())(t)
	kube := must(kubernetes.NewForConfig(config))(t)
	greetings := must(dynamic.NewForConfig(config))(t).
		Resource(schema.GroupVersionResource{Group: "quickstart.operatorhost.dev", Version: "v1", Resource: "greetings"}).Namespace("default")

	reconciles := func(t *testing.T, name string) {
		must(greetings.Create(t.Context(), &unstructured.Unstructured{Object: values{
			"apiVersion": "quickstart.operatorhost.dev/v1", "kind": "Greeting",
			"metadata": values{"name": name}, "spec": values{"message": "Hello, " + name},
		}}, metav1.CreateOptions{}))(t)
		testenv.Eventually(t, "the Greeting to be Ready", func() error {
			greeting := objects{name: must(greetings.Get(t.Context(), name, get))(t).Object}
			if status := greeting.at(name, "status.conditions.*.status"); len(status) != 1 || status[0] != "True" {
				return fmt.Errorf("its conditions are %v", status)
			}
			return nil
		})
		equal(t, "the ConfigMap", must(kube.CoreV1().ConfigMaps("default").Get(t.Context(), name, get))(t).Data["message"], "Hello, "+name)
	}

	t.Run("quickstart", func(t *testing.T) {
		t.Parallel()
		h := newHost(t)
		h.Operators = []*model.Operator{{
			Name:    "quickstart",
			Source:  model.Source{Name: "quickstart", Dir: filepath.Join(testenv.Root(t), "samples", "quickstart"), CacheDir: t.TempDir()},
			Publish: []*model.Publish{{Environment: h.declare(env)}},
		}}
		repository, tag, _ := strings.Cut(must(h.deploy())(t).Images["quickstart"], ":")
		pods := must(kube.CoreV1().Pods("quickstart-system").List(t.Context(), metav1.ListOptions{}))(t).Items
		if len(pods) != 1 || pods[0].Spec.ServiceAccountName != "quickstart" || !pods[0].Status.ContainerStatuses[0].Ready {
			t.Fatalf("want one ready pod that runs as quickstart, got %v", pods)
		}
		reconciles(t, "deployed")

		t.Run("a version that cannot list its kind", func(t *testing.T) {
			kubectl := program(t, "kubectl", cluster)
			kubectl("create", "role", "elect", "--namespace=quickstart-system", "--verb=*", "--resource=leases")
			kubectl("create", "rolebinding", "elect", "--namespace=quickstart-system", "--role=elect", "--group=system:serviceaccounts")
			// With no other right, the new pod passes its probe while it waits for the old one's Lease.
			_, err := h.deployWith(publish.DeploySettings{Set: []string{"quickstart.rbac.create=false,quickstart.podLabels.version=two"}})
			fails(t, err, "may not list greetings.quickstart.operatorhost.dev", "rolled back to revision 1")
		})
		check(t, h.destroy())
		mentions(t, h.notes.String(), "finalizer quickstart.operatorhost.dev/farewell", "default/deployed")
		must(greetings.Get(t.Context(), "deployed", get))(t)
		testenv.Eventually(t, "the pod to go", func() error {
			return gone(kube.CoreV1().Pods("quickstart-system").Get(t.Context(), pods[0].Name, get))
		})

		t.Run("with the helm program", func(t *testing.T) {
			helm := program(t, "helm", cluster)
			check(t, h.write())
			helm("lint", "--strict", h.output("kind"))
			helm("install", "quickstart", h.output("kind"), "--namespace=quickstart-system", "--wait",
				"--set=quickstart.image.repository="+repository, "--set-string=quickstart.image.tag="+tag,
				"--set=quickstart.serviceAccount.name=renamed")
			reconciles(t, "installed")
			equal(t, "the revision of a deploy over helm's release", must(h.deploy())(t).Revision, 2)
			helm("upgrade", "quickstart", h.output("kind"), "--namespace=quickstart-system", "--reuse-values",
				"--set=quickstart.serviceAccount.name=again,crds.enabled=false")
			helm("uninstall", "quickstart", "--namespace=quickstart-system")
			must(greetings.Get(t.Context(), "installed", get))(t)
		})
	})

	t.Run("webhooks", func(t *testing.T) {
		t.Parallel()
		testWebhooksOnKind(t, env, config)
	})

	t.Run("takeover", func(t *testing.T) {
		t.Parallel()
		testTakeoverOnKind(t, cluster, config)
	})

	t.Run("services", func(t *testing.T) {
		t.Parallel()
		testServicesOnKind(t, env, config)
	})

	t.Run("a pod that crashes", func(t *testing.T) {
		t.Parallel()
		h := newHost(t)
		// The fixture's pull policy is Always, so there are logs only if the loaded image was used.
		manifests := strings.Replace(widgets(t, "crash"), `"registry.test/proxy:2"`, `"registry.test:5000/crash:1.10"`, 1)
		h.edit(h.add("crash", manifests, env), "main.go", "package main\n\nfunc main() { panic(\"out of gadgets\") }\n")
		_, err := h.deploy()
		fails(t, err, "keeps exiting", "panic: out of gadgets", "The install was undone")
		check(t, gone(kube.AppsV1().Deployments("crash-system").Get(t.Context(), "crash-controller", get)))
	})
}

func testWebhooksOnKind(t *testing.T, env *environments.Environment, config *rest.Config) {
	h, p, ctx := newHost(t), widget.New(t).WithWebhooks(), t.Context()
	kube, in := must(kubernetes.NewForConfig(config))(t), p.In(config)
	p.Edit("deploy/operator.yaml", "--leader-elect, ", "")
	p.Edit("deploy/operator.yaml", "port: 8081}", "port: 8081}, periodSeconds: 1")
	// The pod is ready well before its webhooks listen.
	p.Edit("main.go", "go serveWebhooks(*webhookPort)", "time.AfterFunc(4*time.Second, func() { serveWebhooks(*webhookPort) })")
	h.Operators = []*model.Operator{{
		Name: "widget", Source: model.Source{Name: "widget", Dir: p.Dir, CacheDir: t.TempDir()}, Publish: []*model.Publish{{Environment: h.declare(env)}},
	}}
	pod := func() corev1.Pod {
		for _, pod := range must(kube.CoreV1().Pods(p.Namespace).List(ctx, metav1.ListOptions{}))(t).Items {
			if pod.DeletionTimestamp == nil && pod.Status.Phase == corev1.PodRunning {
				return pod
			}
		}
		t.Fatal("no pod is running")
		return corev1.Pod{}
	}
	authority := func() []any {
		return objects{"crd": in.CRD().Object}.at("crd", "spec.conversion.webhook.clientConfig.caBundle")
	}
	admits := func(name string) {
		t.Helper()
		equal(t, "the defaulted spec", must(in.Create(name, 0))(t).Object["spec"], any(values{"size": int64(7)}))
		equal(t, "the converted spec", must(in.Widgets("v2").Get(ctx, name, get))(t).Object["spec"], any(values{"width": int64(7)}))
	}

	first := must(h.deploy())(t)
	admits("first")
	_, err := in.Create("huge", 101)
	fails(t, err, "too large")
	for _, hook := range must(kube.AdmissionregistrationV1().ValidatingWebhookConfigurations().List(ctx, metav1.ListOptions{}))(t).Items {
		if service := hook.Webhooks[0].ClientConfig.Service; hook.Name != p.Namespace && service.Namespace == p.Namespace {
			t.Errorf("%s was left behind", hook.Name)
		}
	}

	before, trusted := pod(), authority()
	equal(t, "the images with nothing changed", must(h.deploy())(t).Images, first.Images)
	equal(t, "the pod with nothing changed", pod().UID, before.UID)
	equal(t, "the CA with nothing changed", authority(), trusted)

	p.Edit("main.go", `"first"`, `"second"`)
	second := must(h.deploy())(t)
	admits("second")
	equal(t, "changed code has a new tag and a new pod", second.Images["widget"] != first.Images["widget"] && pod().UID != before.UID, true)
	in.AwaitSeen("second", "second:7")

	for _, failure := range []struct {
		flags publish.DeploySettings
		want  []string
	}{
		{publish.DeploySettings{Set: []string{"widget.extraEnv[0].name=WIDGET_FAIL,widget.extraEnv[0].value=out of widgets"}}, []string{"keeps exiting", "out of widgets", "rolled back to revision 3"}},
		{publish.DeploySettings{Images: []string{"apphost.local/absent:v1"}, Set: []string{"widget.image.pullPolicy=Never"}}, []string{"ErrImageNeverPull", "rolled back to revision 5"}},
	} {
		_, err = h.deployWith(failure.flags)
		fails(t, err, failure.want...)
		equal(t, "the image after a rollback", pod().Spec.Containers[0].Image, second.Images["widget"])
	}
	admits("third")
	in.AwaitSeen("third", "second:7")

	h.Confirm = func(context.Context, string) error { return context.Canceled }
	fails(t, h.destroy())
	mentions(t, h.notes.String(), "conversion webhook of widgets."+p.Group)
	h.Confirm = func(_ context.Context, question string) error {
		mentions(t, question, "1 CRD with 3 instances")
		return nil
	}
	check(t, h.destroyCRDs(0))
	mentions(t, h.notes.String(), "the operator runs their finalizers")
	equal(t, "the CRD", in.CRD(), nil)
}

func testServicesOnKind(t *testing.T, env *environments.Environment, config *rest.Config) {
	h, dir := newHost(t), filepath.Join(testenv.Root(t), "samples", "services")
	token := []corev1.EnvVar{{Name: "API_TOKEN", Value: tokenRef}}
	h.answer(secretValue)
	h.Parameters = []*model.Parameter{{Name: "api-token", Secret: true}}
	h.Operators = []*model.Operator{{
		Name: "quotes", Source: model.Source{Name: "quotes", Dir: dir, CacheDir: t.TempDir()}, Env: token, Publish: []*model.Publish{{Environment: h.declare(env)}},
		Wiring: model.Wiring{References: []string{"api"}, Waits: []model.Wait{{Name: "api"}, {Name: "task", Completion: true}}},
	}}
	task := &model.Operator{Source: model.Source{Dir: t.TempDir()}}
	h.edit(task, "go.mod", "module task\n\ngo 1.26\n")
	h.edit(task, "main.go", "package main\n\nimport \"os\"\n\nfunc main() {\n\tif os.Args[1] != \"--token=\"+os.Getenv(\"API_TOKEN\") {\n\t\tos.Exit(1)\n\t}\n}\n")
	h.Resources = []*model.Resource{{
		Name: "api", Kind: model.GoApp, Dir: filepath.Join(dir, "cmd", "api"), CacheDir: t.TempDir(), Env: token,
		Endpoints: []model.Endpoint{{Name: "http", Scheme: "http", Port: 8080, Variable: "PORT"}}, HealthPath: "/healthz",
	}, {Name: "task", Kind: model.GoApp, Dir: task.Source.Dir, CacheDir: t.TempDir(), Env: token, Args: []string{"--token=" + tokenRef}}}
	equal(t, "the number of images", len(must(h.deploy())(t).Images), 3)
	h.keeps("hunter2")
	jobs := must(must(kubernetes.NewForConfig(config))(t).BatchV1().Jobs("quotes-system").List(t.Context(), metav1.ListOptions{}))(t).Items
	equal(t, "the task has completed", len(jobs) == 1 && jobs[0].Status.Succeeded == 1, true)

	quotes := must(dynamic.NewForConfig(config))(t).
		Resource(schema.GroupVersionResource{Group: "services.operatorhost.dev", Version: "v1", Resource: "quotes"}).Namespace("default")
	must(quotes.Create(t.Context(), &unstructured.Unstructured{Object: values{
		"apiVersion": "services.operatorhost.dev/v1", "kind": "Quote", "metadata": values{"name": "retries"}, "spec": values{"topic": "retries"},
	}}, metav1.CreateOptions{}))(t)
	testenv.Eventually(t, "the Quote to be Ready", func() error {
		quote := objects{"": must(quotes.Get(t.Context(), "retries", get))(t).Object}
		if status := quote.at("", "status.conditions.*.status"); len(status) != 1 || status[0] != "True" {
			return fmt.Errorf("its status is %v", quote.at("", "status"))
		}
		mentions(t, fmt.Sprint(quote.at("", "status.text")), "wait twice as long")
		return nil
	})
}
