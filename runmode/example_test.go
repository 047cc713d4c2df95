package runmode_test

import (
	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/environments/kind"
	"github.com/operatorhost/operatorhost/runmode"
)

// The operator runs with only the rights that its pod would have, and gets the project's samples to reconcile.
func Example() {
	app := apphost.New()
	dev := embedded.AddCluster(app, "dev")

	app.AddOperator("operator", "..").
		RunWithKubernetes(dev, runmode.RunAsServiceAccount(), runmode.WithSeed("config/samples"))
	app.Run()
}

// Custom resources outlast a run only if both the cluster and their CRDs do.
func ExampleWithPersistentCRDs() {
	app := apphost.New()
	dev := embedded.AddCluster(app, "dev", embedded.WithPersistentData())

	app.AddOperator("operator", "..").RunWithKubernetes(dev, runmode.WithPersistentCRDs())
	app.Run()
}

// An operator that watches Certificates needs their CRD. It comes from the version of cert-manager in the operator's go.mod.
func ExampleWithCRDsFromModule() {
	app := apphost.New()
	dev := embedded.AddCluster(app, "dev")

	app.AddOperator("operator", "..").
		RunWithKubernetes(dev, runmode.WithCRDsFromModule("github.com/cert-manager/cert-manager", "deploy/crds"))
	app.Run()
}

// The operator has flags of its own for its webhook server, so the run fills in the folder and the port.
func ExampleWithArgs() {
	app := apphost.New()
	dev := embedded.AddCluster(app, "dev")

	app.AddOperator("operator", "..").
		RunWithKubernetes(dev, runmode.WithArgs("--serving-keys="+runmode.CertDir, "--admission="+runmode.WebhookPort))
	app.Run()
}

// An operator that needs its sidecars runs in its real pod, which takes a cluster with nodes.
func ExampleInPod() {
	app := apphost.New()
	dev := kind.AddCluster(app, "dev", kind.WithKeep())

	app.AddOperator("operator", "..").RunWithKubernetes(dev, runmode.InPod())
	app.Run()
}
