package publish

import (
	"context"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/publish/internal/deploy"
	"github.com/operatorhost/operatorhost/publish/internal/deployed"
)

type (
	// RollbackSettings is the command line of rollback.
	RollbackSettings = deploy.RollbackSettings
	// RollbackResult is what a rollback restored.
	RollbackResult = deploy.RollbackResult
	// StatusResult is a deployed release as it is now.
	StatusResult = deployed.Status
	// LogSettings is the command line of logs --deployed.
	LogSettings = deployed.LogSettings
	// LogLine is one line of a container's output.
	LogLine = control.Line
)

// Rollback is the rollback command. It restores the previous revision, under the checks of Deploy.
func Rollback(ctx context.Context, in *Input, settings RollbackSettings) (*RollbackResult, error) {
	return deploy.Rollback(ctx, deploy.Input(*in), settings)
}

// Status is status --deployed. The environment may be empty when there is one publish target.
func Status(ctx context.Context, in *Input, environment string) (*StatusResult, error) {
	return deployed.ReadStatus(ctx, deployed.Input(*in), environment)
}

// Logs is logs --deployed. It calls show with one line at a time.
func Logs(ctx context.Context, in *Input, settings LogSettings, show func(LogLine) error) error {
	return deployed.Logs(ctx, deployed.Input(*in), settings, show)
}

// Kubeconfig is kubeconfig --deployed. It returns a file for the release's cluster and namespace.
func Kubeconfig(ctx context.Context, in *Input, environment string) ([]byte, error) {
	return deployed.Kubeconfig(ctx, deployed.Input(*in), environment)
}
