package publish

import (
	"context"

	"github.com/operatorhost/operatorhost/publish/internal/release"
)

type (
	// ReleaseSettings is the command line of release.
	ReleaseSettings = release.Settings
	// ReleaseResult is what a release pushed and wrote.
	ReleaseResult = release.Result
)

// Release is the release command. It builds the images and all that names them, checks everything, and only then pushes and writes.
func Release(ctx context.Context, in *Input, settings ReleaseSettings) (*ReleaseResult, error) {
	return release.Run(ctx, in.App, in.Progress, settings)
}
