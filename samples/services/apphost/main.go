// The services sample's AppHost.
package main

import (
	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/environments/kind"
	"github.com/operatorhost/operatorhost/runmode"
)

func main() {
	app := apphost.New()

	token := app.AddParameter("api-token").Secret().WithDefault("for-local-runs-only")

	api := app.AddGoApp("api", "../cmd/api").
		WithHTTPEndpoint().
		WithHTTPHealthCheck("/healthz").
		WithEnv("API_TOKEN", token.Value())

	app.AddOperator("quotes", "..").
		WithReference(api).
		WaitFor(api).
		WithEnv("API_TOKEN", token.Value()).
		RunWithKubernetes(embedded.AddCluster(app, "dev"), runmode.WithSeed("examples")).
		PublishAsKubernetesOperator(kind.AddCluster(app, "kind"))

	app.Run()
}
