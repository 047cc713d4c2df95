package apphost_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
	"github.com/operatorhost/operatorhost/publish"
	"github.com/operatorhost/operatorhost/runmode"
)

func TestLocalOnly(t *testing.T) {
	t.Parallel()
	p, h := widget.New(t), newHost(t)
	path, context := testenv.Kubeconfig(t)
	p.Namespace += "-dev"
	dev := h.AddKubernetesEnvironment("dev", environments.WithKubeconfig(path), environments.WithContext(context)).
		WithHelm(environments.Helm{Namespace: p.Namespace})
	h.AddOperator("widget", p.Dir).RunWithKubernetes(dev, runmode.WithPersistentCRDs(), runmode.WithSeed("seed.yaml"))

	r, in := h.run(), p.In(testenv.Config(t))
	in.AwaitSeen("seeded", "first:3")
	client := kubernetes.NewForConfigOrDie(testenv.Config(t))
	roles, err := client.RbacV1().ClusterRoles().List(t.Context(), metav1.ListOptions{})
	testenv.Must(t, err)
	for _, role := range roles.Items {
		if strings.Contains(role.Name, strings.TrimSuffix(p.Namespace, "-dev")) {
			t.Errorf("the run created the ClusterRole %s", role.Name)
		}
	}
	r.mustStop()
	testenv.Contains(t, h.log.String(), "[widget] started", "namespace="+p.Namespace+" greeting=hello settings=plain dir="+p.Dir, "[widget] stopping")
	in.AwaitSeen("seeded", "first:3")
	namespace, err := client.CoreV1().Namespaces().Get(t.Context(), p.Namespace, metav1.GetOptions{})
	if err != nil || namespace.Labels["team"] != "widgets" {
		t.Errorf("the namespace is %v, %v", namespace, err)
	}

	out := filepath.Join(t.TempDir(), "out")
	testenv.ErrorContains(t, h.execute("publish", "-o", out), "PublishAsKubernetesOperator")
	if _, err := os.Stat(out); err == nil {
		t.Error("an operator with no publish target was published")
	}
}

func TestLocalRunAndSeparateDeployTarget(t *testing.T) {
	t.Parallel()
	p, h := widget.New(t), newHost(t)
	prod := h.AddEnvironment("prod", forbidden{t}).
		WithHelm(environments.Helm{ChartName: "my-operator", ReleaseName: "my-operator", Namespace: "operator-system"})
	h.AddOperator("operator", p.Dir).
		WithEnv("GREETING", "hi").WithArgs("--webhook-port=1").WithReplicas(2).WithGracePeriod(7500*time.Millisecond).
		WithResources(corev1.ResourceRequirements{Limits: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("99Mi")}}).
		RunWithKubernetes(h.shared(), runmode.WithSeed("seed.yaml")).
		PublishAsKubernetesOperator(prod, publish.WithServiceAccount("runner"))

	r, in := h.run(), p.In(testenv.Config(t))
	in.AwaitSeen("seeded", "first:3")
	r.mustStop()
	testenv.Contains(t, h.log.String(), "greeting=hi", "skipped the finalizers of Widget "+p.Namespace+"/seeded: "+p.Group+"/cleanup")
	if in.CRD() != nil {
		t.Error("the ephemeral CRD is still there")
	}

	out := t.TempDir()
	testenv.Must(t, h.execute("publish", "-o", out))
	chart := readBack(t, filepath.Join(out, "prod"))
	pod, c := chart.Deployment.Spec.Template.Spec, chart.Container()
	if *chart.Deployment.Spec.Replicas != 2 || *pod.TerminationGracePeriodSeconds != 8 || pod.ServiceAccountName != "runner" ||
		c.Resources.Limits.Memory().String() != "99Mi" || c.Args[3] != "--webhook-port=1" || c.Env[0].Value != "hi" || c.Env[1].Name != "POD_NAMESPACE" {
		t.Errorf("the chart's Deployment is %v", chart.Deployment)
	}
	if got, want := kinds(chart), "ClusterRole ClusterRoleBinding ConfigMap CustomResourceDefinition ServiceAccount"; got != want {
		t.Errorf("besides the Deployment the chart has %s, want %s", got, want)
	}
}

func TestPublishOnlyWithoutEnvironment(t *testing.T) {
	t.Parallel()
	p, h := widget.New(t), newHost(t)
	h.AddOperator("operator", p.Dir).
		PublishAsKubernetesManifests(publish.WithNamespace("elsewhere"), publish.WithServiceAccount("runner"), publish.SkipCRDs(), publish.SkipRBAC())
	out := t.TempDir()
	testenv.Must(t, h.execute("publish", "-o", out))
	plain := readBack(t, filepath.Join(out, "operator"))
	if plain.Namespace != "elsewhere" || plain.Deployment.Spec.Template.Spec.ServiceAccountName != "runner" || kinds(plain) != "ConfigMap ServiceAccount" {
		t.Errorf("got %s with %v", kinds(plain), plain.Deployment)
	}

	testenv.Must(t, h.execute("run", "--", "true"))
	testenv.Contains(t, h.log.String(), `Operator "operator" is not started`, "RunWithKubernetes")
	if strings.Contains(h.log.String(), "[operator]") {
		t.Error("the operator was started")
	}
}

func TestSeveralOperatorsAndEnvironments(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	shared, own := h.shared(), embedded.AddCluster(h, "own")
	h.AddEnvironment("unused", forbidden{t})
	a, b, c := widget.New(t), widget.New(t), widget.New(t)
	h.AddOperator("a", a.Dir).RunWithKubernetes(shared, runmode.WithSeed("seed.yaml"))
	h.AddOperator("b", b.Dir).RunWithKubernetes(shared, runmode.WithSeed("seed.yaml"))
	h.AddOperator("c", c.Dir).RunWithKubernetes(own, runmode.WithSeed("seed.yaml")).PublishAsKubernetesOperator(own)

	r := h.run()
	a.In(r.config("dev")).AwaitSeen("seeded", "first:3")
	b.In(r.config("dev")).AwaitSeen("seeded", "first:3")
	c.In(r.config("own")).AwaitSeen("seeded", "first:3")
	if c.In(r.config("dev")).CRD() != nil || a.In(r.config("own")).CRD() != nil {
		t.Error("a CRD went to the wrong cluster")
	}
	r.mustStop()
	testenv.Contains(t, h.log.String(), "[a] stopping", "[b] stopping", "[c] stopping", c.Group+"/cleanup")
	testenv.ErrorContains(t, h.execute("deploy"), "no nodes")
}

func readBack(t *testing.T, dir string) *project.Project {
	t.Helper()
	p, err := project.Load(t.Context(), model.Source{Name: "read", Dir: dir, Manifests: []string{dir}})
	testenv.Must(t, err)
	return p
}

func kinds(p *project.Project) string {
	var all []string
	for _, o := range p.Objects {
		all = append(all, o.GetKind())
	}
	return strings.Join(all, " ")
}
