// An AppHost that runs the quickstart operator on this machine and deploys it to AKS.
package main

import (
	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/environments/aks"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/publish"
	"github.com/operatorhost/operatorhost/runmode"
)

func main() {
	app := apphost.New()

	dev := embedded.AddCluster(app, "dev")
	cloud := aks.AddEnvironment(app, "aks")

	app.AddOperator("operator", "../quickstart").
		RunWithKubernetes(dev, runmode.WithSeed("examples")).
		PublishAsKubernetesOperator(cloud, publish.WithServiceAccount("operator"))

	app.Run()
}
