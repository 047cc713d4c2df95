package apphost_test

import (
	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/publish"
	"github.com/operatorhost/operatorhost/runmode"
)

// Develop against an embedded cluster, and deploy to a context in the kubeconfig.
func Example() {
	app := apphost.New()

	dev := embedded.AddCluster(app, "dev").
		WithHelm(environments.Helm{Namespace: "operator-dev"})
	prod := app.AddKubernetesEnvironment("prod", environments.WithContext("prod")).
		WithHelm(environments.Helm{ChartName: "my-operator", ReleaseName: "my-operator", Namespace: "operator-system"})

	app.AddOperator("operator", "..").
		RunWithKubernetes(dev, runmode.WithPersistentCRDs()).
		PublishAsKubernetesOperator(prod, publish.WithServiceAccount("operator"))

	app.Run()
}

// Write plain YAML for another tool to install.
func ExampleOperator_PublishAsKubernetesManifests() {
	app := apphost.New()
	app.AddOperator("operator", "..").
		PublishAsKubernetesManifests(publish.WithNamespace("operator-system"), publish.SkipCRDs())
	app.Run()
}
