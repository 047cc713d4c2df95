package main

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/kind"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

// lent is a cluster that the test removes, where a deploy would keep it.
type lent environments.Cluster

func (l lent) Connect(context.Context, environments.Request) (*environments.Cluster, error) {
	l.Close = nil
	return (*environments.Cluster)(&l), nil
}

func TestDeployToKind(t *testing.T) {
	testenv.RequireContainers(t)
	f := fixture{T: t, waitFor: func(what string, check func() error) { testenv.Eventually(t, what, check) }}
	cluster, err := kind.AddCluster(apphost.New(), "kind").Provider().Connect(t.Context(), environments.Request{
		Name: "kind", AppID: fmt.Sprintf("controlplane-%d", os.Getpid()), StateDir: t.TempDir(),
	})
	f.must(err)
	t.Cleanup(func() { f.must(cluster.Close(context.Background())) })

	// Here the simulator is not run-only, so the chart has a back end.
	app := apphost.New().WithDir(".").WithStateDir(t.TempDir())
	simulator, operator := declare(app)
	operator.WithEnv("CPLN_API_URL", simulator.Endpoint("http").URL()).
		PublishAsKubernetesOperator(app.AddEnvironment("kind", lent(*cluster)))
	f.must(app.Execute(t.Context(), []string{"deploy", "--param", "api-token=" + token}))

	config, err := cluster.RESTConfig()
	f.must(err)
	f.connect(config)
	f.create("Secret", "acme", "metadata: {namespace: controlplane, "+labelled+"}, stringData: {token: "+token+"}")
	f.ready("gvc", "shop", "org: acme, spec: {staticPlacement: {locationLinks: [//location/west]}}")
	web, child := f.ready("workload", "web", workload), named("deployment", "west.web")
	f.must(holds(web.Object, "metadata.finalizers", protected))
	f.wait(child, "status.location", "west")
	f.delete(web)
	f.waitGone(child)
}
