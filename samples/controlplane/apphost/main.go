// The controlplane sample's AppHost.
package main

import (
	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/environments/kind"
	"github.com/operatorhost/operatorhost/runmode"
)

func main() {
	app := apphost.New()
	simulator, operator := declare(app)
	simulator.RunOnly()
	operator.PublishAsKubernetesOperator(kind.AddCluster(app, "kind"))
	app.Run()
}

// declare is the part that the tests share.
func declare(app *apphost.App) (*apphost.Resource, *apphost.Operator) {
	// The seeds put the same token in the org's Secret.
	token := app.AddParameter("api-token").Secret().WithDefault("for-local-runs-only")

	simulator := app.AddGoApp("simulator", "../cmd/simulator").
		WithHTTPEndpoint().
		WithHTTPHealthCheck("/healthz").
		WithEnv("API_TOKEN", token.Value())

	operator := app.AddOperator("controlplane", "..").
		WaitFor(simulator).
		RunWithKubernetes(embedded.AddCluster(app, "dev"),
			runmode.WithEnv("CPLN_API_URL", simulator.Endpoint("http").URL()),
			runmode.WithSeed("examples"))
	return simulator, operator
}
