package publish

import (
	"context"

	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/deploy"
	"github.com/operatorhost/operatorhost/publish/internal/destroy"
	"github.com/operatorhost/operatorhost/publish/internal/output"
	"github.com/operatorhost/operatorhost/publish/internal/release"
)

// Input is what the apphost package hands to each command. An AppHost has no use for it.
type Input struct {
	*model.App
	*console.Console
	// Connector is not used by Write.
	Connector Connector
}

// Connector reaches the clusters of an AppHost's environments. The apphost package implements it.
type Connector = release.Connector

// The commands' settings, which come from their flags, and their results, whose JSON form --json prints.
type (
	WriteSettings   = output.Settings
	WriteResult     = output.Result
	DeploySettings  = deploy.Settings
	DeployResult    = deploy.Result
	DryRunResult    = deploy.DryRunResult
	DestroySettings = destroy.Settings
	DestroyResult   = destroy.Result
)

// Write is the publish command. It writes a folder for each target, once all of them are known to be good.
func Write(ctx context.Context, in *Input, settings WriteSettings) (*WriteResult, error) {
	return output.Write(ctx, in.App, in.Progress, settings)
}

// Deploy is the deploy command. It builds the images, delivers them, and installs or upgrades the chart that Write writes.
func Deploy(ctx context.Context, in *Input, settings DeploySettings) (*DeployResult, error) {
	return deploy.Run(ctx, deploy.Input(*in), settings)
}

// DryRun is deploy --dry-run. It returns what Deploy would change, and changes nothing.
func DryRun(ctx context.Context, in *Input, settings DeploySettings) (*DryRunResult, error) {
	return deploy.DryRun(ctx, deploy.Input(*in), settings)
}

// Destroy is the destroy command. It says what it will remove, asks, and uninstalls the release.
func Destroy(ctx context.Context, in *Input, settings DestroySettings) (*DestroyResult, error) {
	return destroy.Run(ctx, destroy.Input(*in), settings)
}
