package runmode

import (
	"context"

	"github.com/operatorhost/operatorhost/internal/backup"
	"github.com/operatorhost/operatorhost/internal/verdict"
	"github.com/operatorhost/operatorhost/runmode/internal/engine"
	"github.com/operatorhost/operatorhost/runmode/internal/explain"
)

// These are how the apphost package calls the functions below. An AppHost has no use for them.
type (
	// Input is the checked declaration, and the user's end of the command.
	Input = engine.Input
	// Settings is the command line of run.
	Settings = engine.Settings
	// VerifySettings is the command line of verify.
	VerifySettings = engine.VerifySettings
	// CleanSettings is the command line of clean.
	CleanSettings = engine.CleanSettings
	// RestoreSettings is the command line of restore.
	RestoreSettings = engine.RestoreSettings
	// Explanation is what explain shows of one operator.
	Explanation = explain.Operator
	// Cleaned is what clean removed in one place.
	Cleaned = engine.Cleaned
)

// Run is the run command. It is called by the apphost package, not by an AppHost.
func Run(ctx context.Context, in *Input, settings Settings) error {
	return engine.Run(ctx, in, settings)
}

// Verify is the verify command. It is called by the apphost package, not by an AppHost.
func Verify(ctx context.Context, in *Input, settings VerifySettings, show func(*verdict.Report) error) error {
	return engine.Verify(ctx, in, settings, show)
}

// Clean is the clean command. It is called by the apphost package, not by an AppHost.
func Clean(ctx context.Context, in *Input, settings CleanSettings) ([]Cleaned, error) {
	return engine.Clean(ctx, in, settings)
}

// Explain is the explain command. It is called by the apphost package, not by an AppHost.
func Explain(ctx context.Context, in *Input) ([]Explanation, error) {
	return explain.All(ctx, in.App, in.Progress)
}

// Restore is the restore command. It is called by the apphost package, not by an AppHost.
func Restore(ctx context.Context, in *Input, settings RestoreSettings) (*backup.Result, error) {
	return engine.Restore(ctx, in, settings)
}
