// The AppHost whose state, cluster, release and output are recorded.
package main

import (
	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/publish"
)

func main() {
	app := apphost.New()
	dev := embedded.AddCluster(app, "dev", embedded.WithPersistentData(), embedded.WithSimulatedNodes())
	app.AddOperator("local", "..").RunWithKubernetes(dev)

	// This is the same cluster, through the kubeconfig of a run.
	prod := app.AddKubernetesEnvironment("prod", environments.WithContext("dev"))
	app.AddOperator("shipped", "..").WithManifests("../manifests/shipped.yaml").
		PublishAsKubernetesOperator(prod, publish.WithPrebuiltImage("shipped:v1")).
		PublishAsKubernetesManifests()

	// This chart has every sort of value, and is never installed.
	full := app.AddKubernetesEnvironment("full", environments.WithContext("none"))
	token, region := app.AddParameter("token").Secret(), app.AddParameter("region").WithDefault("north")
	api := app.AddGoApp("api", "..").WithHTTPEndpoint().WithExplicitStart().PublishTo(full)
	app.AddOperator("hooked", "..").WithManifests("../manifests/hooked.yaml").WithReference(api).
		WithEnv("TOKEN", token.Value()).WithEnv("REGION", region.Value()).
		PublishAsKubernetesOperator(full)

	app.Run()
}
