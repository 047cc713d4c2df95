package main

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/operatorhost/operatorhost/cmd/apphost/internal/scaffold"
	"github.com/operatorhost/operatorhost/internal/declare"
	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/state"
)

// launch builds the user's AppHost and becomes it. It returns only on failure.
func launch(dir string, args []string) error {
	stateDir, err := state.Open(dir)
	if err != nil {
		return err
	}
	if err := scaffold.UnpackIfUsed(dir); err != nil {
		return err
	}
	spec := gobuild.Spec{Dir: dir, Output: filepath.Join(stateDir, "bin", "apphost"), Env: []string{"GOWORK=off"}, Scratch: stateDir}
	if runtime.GOOS == "windows" {
		spec.Output += ".exe"
	}
	title := "Building the AppHost"
	if _, err := os.Stat(spec.Output); err != nil {
		title += ", which can take minutes the first time"
	}
	step := progress.New(os.Stderr).Step("%s", title)
	err = gobuild.Build(context.Background(), spec)
	// A newer apphost program may need modules that the committed go.mod has not heard of.
	if err != nil && (strings.Contains(err.Error(), "updates to go.mod needed") || strings.Contains(err.Error(), "missing go.sum entry")) {
		spec.PrivateModule = true
		err = gobuild.Build(context.Background(), spec)
	}
	if err := step.Done(err); err != nil {
		return err
	}
	return become(spec.Output, args, append(os.Environ(), declare.DirVariable+"="+dir))
}
