package prerequisite_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/prerequisite"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

// workload has a pod that is not ready until the test opens its readiness gate.
const workload = `
apiVersion: apps/v1
kind: %s
metadata: {name: %s}
spec:
  selector: {matchLabels: {app: %[2]s}}
  template:
    metadata: {labels: {app: %[2]s}}
    spec:
      readinessGates: [{conditionType: test/open}]
      containers: [{name: main, image: unused.test/never-pulled}]
`

const stuckHook = `
apiVersion: batch/v1
kind: Job
metadata: {name: stuck, annotations: {helm.sh/hook: pre-install}}
spec:
  suspend: true
  template: {spec: {restartPolicy: Never, containers: [{name: main, image: unused.test/never-pulled}]}}
`

func TestPrerequisites(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a cluster")
	}
	provider := embedded.AddCluster(testenv.Host{}, "test", embedded.WithSimulatedNodes()).Provider()
	cluster, err := provider.Connect(t.Context(), environments.Request{Name: "test"})
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, cluster.Close(context.Background())) })
	config, err := cluster.RESTConfig()
	testenv.Must(t, err)

	for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet"} {
		name := strings.ToLower(kind)
		t.Run("a chart's "+kind+" is waited for", func(t *testing.T) {
			testWaitsForPods(t, config, chartOf(t, name, fmt.Sprintf(workload, kind, name)))
		})
	}
	t.Run("the manifests' StatefulSet is waited for", func(t *testing.T) {
		dir := chartOf(t, "plain", fmt.Sprintf(workload, "StatefulSet", "plain")).Chart.Ref
		testWaitsForPods(t, config, &model.Resource{Name: "plain", Kind: model.Manifests, Paths: []string{filepath.Join(dir, "templates")}})
	})
	t.Run("an installed chart is not fetched", func(t *testing.T) {
		chart := chartOf(t, "installed", "")
		testenv.Must(t, install(t.Context(), config, chart))
		testenv.Must(t, os.RemoveAll(chart.Chart.Ref))
		testenv.Must(t, install(t.Context(), config, chart))
	})
	t.Run("an interrupt ends the wait for a hook", func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		watched := observe(config, func(req *http.Request) {
			if req.Method == http.MethodGet && strings.HasSuffix(req.URL.Path, "/jobs") {
				interrupt()
			}
		})
		if err := install(ctx, watched, chartOf(t, "hooked", stuckHook)); !strings.Contains(fmt.Sprint(err), context.Canceled.Error()) {
			t.Errorf("got %v, want the interrupt", err)
		}
	})
	t.Run("an interrupt ends a download", func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		repository := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			interrupt()
			<-t.Context().Done()
		}))
		t.Cleanup(repository.Close)
		chart := &model.Resource{Name: "slow", Kind: model.HelmChart, Chart: model.Chart{Ref: repository.URL + "/slow-1.0.0.tgz"}}
		if err := install(ctx, config, chart); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v, want the interrupt", err)
		}
	})
}

func testWaitsForPods(t *testing.T, config *rest.Config, resource *model.Resource) {
	t.Parallel()
	// The gate opens only once the install has kept asking for the workload, which one that does not wait never does.
	var reads atomic.Int32
	watched := observe(config, func(req *http.Request) {
		if req.Method == http.MethodGet && strings.HasPrefix(req.URL.Path, "/apis/apps/") &&
			strings.HasSuffix(req.URL.Path, resource.Name) {
			reads.Add(1)
		}
	})
	done := make(chan error, 1)
	go func() { done <- install(t.Context(), watched, resource) }()

	clients, err := kube.NewClients(config)
	testenv.Must(t, err)
	pods := clients.Typed.CoreV1().Pods("default")
	testenv.Eventually(t, "the gate to be opened", func() error {
		if len(done) > 0 {
			t.Fatalf("the install returned before the pod was ready, with %v", <-done)
		}
		list, err := pods.List(t.Context(), metav1.ListOptions{LabelSelector: "app=" + resource.Name})
		if err != nil || len(list.Items) == 0 || reads.Load() < 10 {
			return errors.Join(errors.New("it is not waiting for a pod"), err)
		}
		pod := &list.Items[0]
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: "test/open", Status: corev1.ConditionTrue})
		_, err = pods.UpdateStatus(t.Context(), pod, metav1.UpdateOptions{})
		return err
	})
	testenv.Must(t, <-done)
}

func chartOf(t *testing.T, name, template string) *model.Resource {
	dir := t.TempDir()
	testenv.Must(t, os.Mkdir(filepath.Join(dir, "templates"), 0o755))
	testenv.Must(t, os.WriteFile(filepath.Join(dir, "Chart.yaml"), []byte("{apiVersion: v2, version: 1.0.0, name: "+name+"}"), 0o644))
	testenv.Must(t, os.WriteFile(filepath.Join(dir, "templates", "all.yaml"), []byte(template), 0o644))
	return &model.Resource{Name: name, Kind: model.HelmChart, Chart: model.Chart{Ref: dir, Namespace: "default"}}
}

func install(ctx context.Context, config *rest.Config, resource *model.Resource) error {
	clients, err := kube.NewClients(config)
	if err != nil {
		return err
	}
	loaded, err := prerequisite.Load(ctx, prerequisite.Input{Resource: resource, Clients: clients})
	if err != nil {
		return err
	}
	return loaded.Apply(ctx)
}

// observe returns a configuration that shows each request to a function first.
func observe(config *rest.Config, see func(*http.Request)) *rest.Config {
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return observer{see, next} })
	return config
}

type observer struct {
	see  func(*http.Request)
	next http.RoundTripper
}

func (o observer) RoundTrip(req *http.Request) (*http.Response, error) {
	o.see(req)
	return o.next.RoundTrip(req)
}
