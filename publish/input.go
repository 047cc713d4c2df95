package publish

import (
	"context"
	"time"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/model"
)

// Input is what the apphost package hands to Write, Deploy and Destroy. An AppHost has no use for it.
type Input struct {
	*model.App
	*console.Console
	// Connector is not used by Write.
	Connector Connector
}

// Connector reaches the clusters of an AppHost's environments. The apphost package implements it.
type Connector interface {
	// Provider returns an environment's provider, for its optional interfaces.
	Provider(environment string) environments.Provider
	// Request is what an environment's provider is told. Its Confirm gives up when ctx ends.
	Request(ctx context.Context, environment string, purpose environments.Purpose) environments.Request
	// Connect reaches the cluster that req names, and says through req.Progress which one it is. The cluster's Close is not nil.
	Connect(ctx context.Context, req environments.Request) (*environments.Cluster, error)
}

// WriteSettings is the command line of publish.
type WriteSettings struct {
	// Output is an absolute path.
	Output string
	// Environment, if set, limits the output to one chart.
	Environment    string
	JSON           bool
	Check, Package bool
	// Push is an oci:// address, or empty.
	Push string
}

// DeploySettings is the command line of deploy.
type DeploySettings struct {
	// Environment may be empty when there is one publish target.
	Environment string
	// Registry replaces the environment's way of delivering images.
	Registry string
	// Images are prebuilt, each as [OPERATOR=]IMAGE.
	Images []string
	// ValueFiles, Set and SetString are as the helm program takes them.
	ValueFiles, Set, SetString []string
	DryRun                     bool
	// Recover takes a pending release for one whose deploy was killed.
	Recover bool
	// Timeout is zero for the default.
	Timeout time.Duration
	JSON    bool
}

// DestroySettings is the command line of destroy.
type DestroySettings struct {
	// Deprovision also removes what the environment created in a cloud.
	Deprovision bool
	// Environment may be empty when there is one publish target.
	Environment string
	DeleteCRDs  bool
	// Timeout bounds the wait for finalizers, and is zero for the default.
	Timeout time.Duration
	JSON    bool
}
