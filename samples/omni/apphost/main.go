// The omni sample's AppHost.
package main

import (
	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/environments/kind"
	"github.com/operatorhost/operatorhost/runmode"
)

func main() {
	app := apphost.New()
	declare(app)
	app.Run()
}

// declare is shared with the tests.
func declare(app *apphost.App) *apphost.Operator {
	management := embedded.AddCluster(app, "management")
	workload := embedded.AddCluster(app, "workload")
	app.AddManifests("deployers", workload, "deployers.yaml").RunOnly()

	key := app.AddParameter("service-account-key").Secret().WithDefault("for-local-runs-only")

	simulator := app.AddGoApp("simulator", "../cmd/simulator").
		WithHTTPEndpoint().
		WithHTTPHealthCheck("/healthz").
		WithEnv("SERVICE_ACCOUNT_KEY", key.Value()).
		WithEnv("WORKLOAD_KUBECONFIG", workload.KubeconfigPath()).
		RunOnly()

	// The seeds refer to the simulator's address and to the key.
	return app.AddOperator("omni", "..").
		WaitFor(simulator).
		RunWithKubernetes(management, runmode.WithSeed("examples")).
		PublishAsKubernetesOperator(kind.AddCluster(app, "kind"))
}
