package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/kind"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/publish"
	api "github.com/operatorhost/operatorhost/samples/omni/api/v1alpha1"
)

// lent is a cluster that the test removes, where a deploy would keep it.
type lent environments.Cluster

func (l lent) Connect(context.Context, environments.Request) (*environments.Cluster, error) {
	l.Close = nil
	return (*environments.Cluster)(&l), nil
}

func TestOnKind(t *testing.T) {
	testenv.RequireContainers(t)
	cluster, err := kind.AddCluster(testenv.Host{}, "kind").Provider().Connect(t.Context(), environments.Request{
		Name: "kind", AppID: fmt.Sprintf("omni-%d", os.Getpid()), StateDir: t.TempDir(),
	})
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, cluster.Close(context.Background())) })

	t.Run("release", func(t *testing.T) { testRelease(t, cluster) })
	t.Run("deploy", func(t *testing.T) {
		testenv.Must(t, withSimulator(t.TempDir(), cluster).Execute(t.Context(), []string{"deploy"}))
		reconciles(t, cluster, "deployed")
	})
}

// withSimulator publishes the simulator too, as a pod cannot reach a local process.
func withSimulator(stateDir string, cluster *environments.Cluster, options ...publish.Option) *apphost.App {
	app := apphost.New().WithStateDir(stateDir)
	simulator := app.AddGoApp("simulator", "../cmd/simulator").WithHTTPEndpoint().WithHTTPHealthCheck("/healthz").WithEnv("SERVICE_ACCOUNT_KEY", key)
	app.AddOperator("omni", "..").WithReference(simulator).PublishAsKubernetesOperator(app.AddEnvironment("kind", lent(*cluster)), options...)
	return app
}

// reconciles takes a cluster through its life in a new namespace, and has a webhook refuse an edit.
func reconciles(t *testing.T, cluster *environments.Cluster, namespace string) {
	config, err := cluster.RESTConfig()
	testenv.Must(t, err)
	p := newPlace(t, config, namespace, func(what string, check func() error) { testenv.Eventually(t, what, check) })
	// A ready pod's Service may not route yet.
	testenv.Eventually(t, "the webhook to answer", func() error {
		probe := p.object("OmniCluster/probe", "spec: {"+versions+"}")
		probe.SetNamespace("default")
		return p.client.Create(t.Context(), probe, client.DryRunAll)
	})
	var services corev1.ServiceList
	testenv.Must(t, p.client.List(t.Context(), &services, client.InNamespace("omni-system")))
	for _, s := range services.Items {
		if strings.HasSuffix(s.Name, "simulator") {
			p.connect(fmt.Sprintf("http://%s.%s.svc:%d", s.Name, s.Namespace, s.Spec.Ports[0].Port))
		}
	}
	p.cluster(namespace)
	p.is("OmniConnection/omni", api.Ready)
	p.is("OmniControlPlane/c", api.Ready)
	testenv.ErrorContains(t, p.tryPatch("OmniControlPlane/c", "spec: {machines: null}"), "exactly one of spec.machines")
	p.delete("OmniCluster/c")
}
