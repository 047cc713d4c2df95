package apphost

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/operatorhost/operatorhost/apphost/internal/cli"
	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/container"
	"github.com/operatorhost/operatorhost/internal/declare"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/quiet"
)

// Run executes the command line and exits: with 0, with 1 for a failure, with 2
// for a usage error, or with the code of the command given to "run". SIGINT,
// SIGTERM and SIGHUP start an orderly stop, and a second Ctrl-C exits at once.
func (a *App) Run() {
	// A child that is an AppHost itself must find its own folder.
	_ = os.Unsetenv(declare.DirVariable)
	quiet.Klog()
	ctx := untilSignalled()
	err := a.execute(ctx, os.Args[1:], true)
	if _, onlyCommand := commandFailure(err); err != nil && !onlyCommand {
		fmt.Fprintln(progress.Interruptible(ctx, os.Stderr), "error:", err)
	}
	os.Exit(ExitCode(err))
}

// Execute runs one command, such as []string{"publish", "-o", dir}. It neither
// exits nor handles signals: cancelling ctx stops a run in order.
func (a *App) Execute(ctx context.Context, args []string) error { return a.execute(ctx, args, false) }

func (a *App) execute(ctx context.Context, args []string, ownsProcess bool) error {
	root := cli.New(cli.Host{
		Resolve: a.resolve, RunID: a.runID, Customize: a.customize, OwnsProcess: ownsProcess,
		Containers: func() container.Runner { return a.containers },
		Providers: func() map[string]environments.Provider {
			providers := map[string]environments.Provider{}
			for _, env := range a.environments {
				providers[env.Name()] = env.Provider()
			}
			return providers
		},
		ResolveIn: func(stateDir string) (*model.App, error) {
			apart := *a
			return apart.WithStateDir(stateDir).resolve()
		},
	})
	// Given nil, cobra would read os.Args.
	root.SetArgs(append([]string{}, args...))
	err := root.ExecuteContext(ctx)
	if _, usage := errors.AsType[console.UsageError](err); usage {
		return a.maskSecrets(err)
	}
	return err
}

// maskSecrets is for an error that may come before the command has a console to mask it.
func (a *App) maskSecrets(err error) error {
	dir, _ := a.folder()
	var declared []*model.Parameter
	for _, p := range a.parameters {
		declared = append(declared, &p.spec)
	}
	var secrets event.Secrets
	for _, value := range console.SecretValues(declared, nil, filepath.Join(dir, ".env")) {
		secrets.Add(value)
	}
	return secrets.MaskError(err)
}

// ExitCode returns the code that Run exits with after an error from Execute.
func ExitCode(err error) int {
	if code, _ := commandFailure(err); code != 0 {
		return code
	}
	if _, usage := errors.AsType[console.UsageError](err); usage {
		return 2
	}
	if err != nil {
		return 1
	}
	return 0
}

// commandFailure finds the exit code of the user's command, and reports whether
// nothing else went wrong, in which case the command has said all there is to say.
func commandFailure(err error) (code int, only bool) {
	exit, found := errors.AsType[console.ExitError](err)
	return exit.Code, found && err.Error() == exit.Error()
}

func untilSignalled() context.Context {
	// Otherwise a closed pipe on standard error would kill the process in mid-teardown.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	// Whoever starts a run under nohup wants it to outlive the terminal.
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		<-signals
		cancel()
		// A closing terminal may send several signals, and none of them means "hurry".
		for s := range signals {
			if s == os.Interrupt {
				fmt.Fprintln(progress.Interruptible(ctx, os.Stderr), "Exiting at once. The next run removes what is left.")
				os.Exit(130)
			}
		}
	}()
	return ctx
}
