package aks_test

import (
	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/environments/aks"
	"github.com/operatorhost/operatorhost/publish"
)

// Deploy to AKS, with nothing running locally.
func ExampleAddEnvironment() {
	app := apphost.New()
	cloud := aks.AddEnvironment(app, "aks")
	app.AddOperator("operator", "..").
		PublishAsKubernetesOperator(cloud, publish.WithNamespace("operator-system"), publish.WithServiceAccount("operator"))
	app.Run()
}

// Run the operator on this machine against a cluster that exists.
func ExampleRunAsExisting() {
	app := apphost.New()
	app.AddOperator("operator", "..").RunWithKubernetes(aks.AddEnvironment(app, "aks", aks.RunAsExisting("team-dev", "team")))
	app.Run()
}

// Deploy to a cluster and a registry that exist, and give the operator an identity in Azure.
func ExampleWithWorkloadIdentity() {
	app := apphost.New()
	cloud := aks.AddEnvironment(app, "aks",
		aks.PublishAsExisting("prod", "platform"), aks.WithExistingRegistry("images", "shared"), aks.WithWorkloadIdentity("operator"))
	app.AddOperator("operator", "..").PublishAsKubernetesOperator(cloud)
	app.Run()
}
