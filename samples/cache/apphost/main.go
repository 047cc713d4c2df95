// The cache sample's AppHost.
package main

import (
	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/kind"
	"github.com/operatorhost/operatorhost/runmode"
)

func main() {
	app := apphost.New()
	declare(app, kind.AddCluster(app, "dev"), "cache-redis:local")
	app.Run()
}

func declare(app *apphost.App, cluster *environments.Environment, redisImage string) {
	redis := app.AddLocalImage("redis", redisImage)
	app.AddOperator("cache", "..").
		WithArgs("--redis-image="+redis.Name()).
		RunWithKubernetes(cluster, runmode.WithSeed("examples")).
		PublishAsKubernetesOperator(cluster)
}
