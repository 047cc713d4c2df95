// The quickstart's AppHost.
package main

import (
	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/environments/kind"
	"github.com/operatorhost/operatorhost/runmode"
)

func main() {
	app := apphost.New()

	app.AddOperator("quickstart", "..").
		RunWithKubernetes(embedded.AddCluster(app, "dev"), runmode.WithSeed("examples")).
		PublishAsKubernetesOperator(kind.AddCluster(app, "kind"))

	app.Run()
}
