package publish_test

import (
	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/publish"
)

// The operator is published twice: into the chart that "apphost deploy -e prod"
// installs, and as plain YAML for clusters that do not use Helm.
func Example() {
	app := apphost.New()
	prod := app.AddKubernetesEnvironment("prod",
		environments.WithContext("prod"), environments.WithRegistry("registry.example.com/team"))

	app.AddOperator("operator", "..").
		PublishAsKubernetesOperator(prod, publish.WithNamespace("widgets"), publish.WithPlatforms("linux/amd64", "linux/arm64")).
		PublishAsKubernetesManifests(publish.KeepServiceAccount())
	app.Run()
}
