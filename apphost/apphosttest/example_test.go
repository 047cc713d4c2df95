package apphosttest_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/apphost/apphosttest"
	"github.com/operatorhost/operatorhost/environments/embedded"
)

// t stands for the parameter of your test function.
var t *testing.T

// The test starts the operator in the parent folder, gives it a resource, and waits until that is ready.
// With Strict, a hot loop, a panic or a missing right fails it too.
func Example() {
	app := apphost.New()
	app.AddOperator("website", "..").RunWithKubernetes(embedded.AddCluster(app, "dev"))
	host := apphosttest.Start(t, app, apphosttest.Strict)

	host.ApplyYAML("dev", `
apiVersion: web.example.com/v1
kind: Site
metadata: {name: hello}
spec: {text: Hello}
`)
	sites := schema.GroupVersionResource{Group: "web.example.com", Version: "v1", Resource: "sites"}
	host.WaitForCondition("dev", sites, "website-system", "hello", "Ready")
}

// Each start links the operator anew, so subtests share one host.
func ExampleHost_For() {
	app := apphost.New()
	app.AddOperator("website", "..").RunWithKubernetes(embedded.AddCluster(app, "dev"))
	shared := apphosttest.Start(t, app)

	t.Run("the controller starts", func(t *testing.T) {
		shared.For(t).WaitForLog("website", "Starting workers")
	})
}
