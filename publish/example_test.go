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

// The cluster's administrators install the CRDs and grant the rights, so the chart has neither.
func ExampleSkipCRDs() {
	app := apphost.New()
	prod := app.AddKubernetesEnvironment("prod", environments.WithContext("prod"))

	app.AddOperator("operator", "..").
		PublishAsKubernetesOperator(prod, publish.SkipCRDs(), publish.SkipRBAC(), publish.WithServiceAccount("widget-operator"))
	app.Run()
}

// The operator reads templates from its working directory, and has no Dockerfile that says so.
func ExampleWithImageFiles() {
	app := apphost.New()
	prod := app.AddKubernetesEnvironment("prod",
		environments.WithContext("prod"), environments.WithRegistry("registry.example.com/team"))

	app.AddOperator("operator", "..").
		PublishAsKubernetesOperator(prod, publish.WithImageWorkDir("/service"), publish.WithImageFiles("templates", "templates"))
	app.Run()
}

// "apphost release" puts this description in the chart, the OLM bundle and the images' labels.
func ExampleWithMetadata() {
	app := apphost.New()
	prod := app.AddKubernetesEnvironment("prod", environments.WithContext("prod"))
	about := publish.WithMetadata(publish.Metadata{
		Description: "Runs caches",
		Home:        "https://example.com/cache",
		Maintainers: []string{"Platform team <platform@example.com>"},
		License:     "Apache-2.0",
	})

	app.AddOperator("operator", "..").
		PublishAsKubernetesOperator(prod, about).
		PublishAsOLMBundle(about)
	app.Run()
}
