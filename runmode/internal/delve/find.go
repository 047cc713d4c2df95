package delve

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/operatorhost/operatorhost/internal/dlv"
	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/progress"
)

// Find returns the user's dlv program, or else ours, which it builds the first time.
func Find(ctx context.Context, report *progress.Reporter) (path string, err error) {
	if path := dlv.Installed(ctx); path != "" {
		return path, nil
	}
	path = dlv.Cached()
	step := report.Step("Building Delve %s into %s, once, as no dlv is installed", dlv.Version, filepath.Dir(path))
	if err := step.Done(install(ctx, path)); err != nil {
		return "", fmt.Errorf("debugging needs Delve, which could not be built: put dlv on PATH, or fix this and try again: %w", err)
	}
	return path, nil
}

// install builds beside path and renames, so that an interrupted or simultaneous build leaves no half of a program.
func install(ctx context.Context, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(filepath.Dir(path), "build-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	// The user's GOFLAGS are for their module: -mod=vendor would fail here.
	env := []string{"GOBIN=" + dir, "GOWORK=off", "GOFLAGS=-trimpath", "GOOS=" + runtime.GOOS, "GOARCH=" + runtime.GOARCH}
	if _, err := gobuild.Go(ctx, dir, env, "install", dlv.Package+"@"+dlv.Version); err != nil {
		return err
	}
	return os.Rename(filepath.Join(dir, filepath.Base(path)), path)
}
