package publish

import (
	"context"

	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/deploy"
	"github.com/operatorhost/operatorhost/publish/internal/destroy"
	"github.com/operatorhost/operatorhost/publish/internal/helmrelease"
	"github.com/operatorhost/operatorhost/publish/internal/output"
	"github.com/operatorhost/operatorhost/publish/internal/since"
)

// Input is what the apphost package hands to each command. An AppHost has no use for it.
type Input struct {
	*model.App
	*console.Console
	// Connector is not used by Write or Release.
	Connector Connector
}

// Connector reaches the clusters of an AppHost's environments. The apphost package implements it.
type Connector = helmrelease.Connector

type (
	// WriteSettings is the command line of publish.
	WriteSettings = output.Settings
	// DeploySettings is the command line of deploy.
	DeploySettings = deploy.Settings
	// DestroySettings is the command line of destroy.
	DestroySettings = destroy.Settings

	// Comparison is what has changed since the state that --from names.
	Comparison = since.Comparison
	// WriteResult is what publish wrote or checked. Like each result, it encodes as the JSON that --json prints.
	WriteResult = output.Result
	// DeployResult is what a deploy installed.
	DeployResult = deploy.Result
	// DryRunResult is what a deploy would do.
	DryRunResult = deploy.DryRunResult
	// DestroyResult is what a destroy did.
	DestroyResult = destroy.Result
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
