package main

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/cmd/apphost/internal/scaffold"
	"github.com/operatorhost/operatorhost/internal/declare"
	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/prebuilt"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/store"
)

// launch builds the user's AppHost and becomes it. It returns only on failure.
func launch(dir string, args []string) error {
	// At a signal this program just ends, and the guard of the go command tidies up.
	exitAtIgnoredInterrupt()
	ctx, report := context.Background(), progress.New(os.Stderr)
	stateDir, err := store.OpenState(dir)
	if err != nil {
		return err
	}
	if err := scaffold.UnpackIfUsed(ctx, dir, report); err != nil {
		return err
	}
	spec := gobuild.Spec{Dir: dir, Output: filepath.Join(stateDir, "bin", "apphost"), Env: []string{"GOWORK=off"}, Scratch: stateDir}
	shareInstallsCache(&spec)
	if runtime.GOOS == "windows" {
		spec.Output += ".exe"
	}
	step := report.Step("Building the AppHost")
	spec.Progress = step.Detail
	err = gobuild.Build(ctx, spec)
	// A new import, or a newer apphost program, may need modules that the committed go.mod has not heard of.
	if err != nil && (strings.Contains(err.Error(), "updates to go.mod needed") || strings.Contains(err.Error(), "missing go.sum entry")) {
		spec.PrivateModule = true
		err = gobuild.Build(ctx, spec)
	}
	if err := step.Done(err); err != nil {
		return err
	}
	if spec.PrivateModule {
		report.Warnf("the AppHost's go.mod is out of date: run \"go mod tidy\" in %s", dir)
	}
	// The AppHost is in another folder, and looks on PATH for the control plane that came with this program.
	if found := prebuilt.Beside(); found != "" && !slices.Contains(filepath.SplitList(os.Getenv("PATH")), filepath.Dir(found)) {
		_ = os.Setenv("PATH", os.Getenv("PATH")+string(os.PathListSeparator)+filepath.Dir(found))
	}
	return become(spec.Output, args, append(os.Environ(), declare.DirVariable+"="+dir))
}

var importsC = regexp.MustCompile(`(?m)^import "C"`)

// shareInstallsCache sets the flags of "make install", which has then compiled nearly all that an AppHost needs.
func shareInstallsCache(spec *gobuild.Spec) {
	spec.Flags = []string{"-trimpath", "-gcflags=all=-dwarf=false"}
	if os.Getenv("CGO_ENABLED") == "" && !sourceMatches(spec.Dir, importsC) {
		spec.Env = append(spec.Env, "CGO_ENABLED=0")
	}
}

// exitAtIgnoredInterrupt is for a script's background job, which starts with SIGINT ignored. The AppHost will honour it all the same.
func exitAtIgnoredInterrupt() {
	if !signal.Ignored(os.Interrupt) {
		return
	}
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	go func() {
		<-interrupts
		os.Exit(130)
	}()
}
