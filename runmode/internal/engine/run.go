// Package engine is the run command: it makes a supervisor for each declared resource, takes them through
// start-up, answers the control API, and tears down. Package runmode's documentation gives the tour.
package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/port"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/store"
	"github.com/operatorhost/operatorhost/runmode/internal/dashboard"
	"github.com/operatorhost/operatorhost/runmode/internal/telemetry"
)

// failure is a cause for which the run ends by itself.
type failure struct{ error }

// Run returns when ctx ends, the command has exited or something has failed, and teardown is over.
func Run(ctx context.Context, in *Input, settings Settings) error {
	if err := console.CheckCommand(settings.Command); err != nil {
		return err
	}
	return host(ctx, in, settings, func(ctx context.Context, r running) error { return stayUp(ctx, in, settings.Command, r.kubeconfig) })
}

// running is a run whose start-up is over.
type running struct {
	members  members
	clusters *clusters
	seen     activities
	// kubeconfig is the run's own file. A command gets that, so that nothing that it leaves behind reaches a later run.
	kubeconfig string
}

// host starts all that is declared, calls use, and tears down.
func host(ctx context.Context, in *Input, settings Settings, use func(context.Context, running) error) (err error) {
	dir, err := store.CreateRunDir(in.ID)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dir.Remove()) }()
	if len(settings.Folders) > 0 {
		if err := dir.RecordFolders(settings.Folders); err != nil {
			return err
		}
	}
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	journal := in.Progress.Journal()

	var collector *telemetry.Collector
	if !settings.NoDashboard {
		if collector, err = telemetry.Start(journal); err != nil {
			return err
		}
		defer collector.Close()
	}
	background := &tasks{ctx: ctx}
	clusters := newClusters(in, dir.Path, background, func(cause error) { end(failure{cause}) })
	var pool port.Pool
	defer pool.Close()
	members, err := declare(in, settings, dir.Path, clusters, collector, &pool)
	if err != nil {
		return err
	}
	clusters.reinstall = members.reinstall

	state := &runState{reporter: in.Progress}
	remote := remote{members: members, reporter: in.Progress, end: func() { end(nil) }}
	seen := activities{operators: members.operators(), journal: journal, collector: collector}
	api := control.Run{Journal: journal, Restart: remote.restart, Stop: remote.stop, Timeline: seen.timeline, Rights: seen.rights}
	var dashboardURL string
	if collector != nil {
		page, err := dashboard.Start(in.ID, api, collector)
		if err != nil {
			return err
		}
		defer page.Close()
		dashboardURL = page.URL()
	}
	state.update(func(r *event.Run) {
		*r = event.Run{Phase: event.PhaseStarting, PID: os.Getpid(), Dashboard: dashboardURL, Output: settings.DetachedOutput}
	})
	closeSocket, err := control.Serve(dir.Path, api)
	if err != nil {
		return err
	}
	defer closeSocket()
	if !settings.NoWatch {
		background.run(func(ctx context.Context) { watchAppHost(ctx, in.Dir, state) })
	}

	kubeconfig := &userKubeconfig{runDir: dir.Path, stateDir: in.StateDir}
	defer func() { kubeconfig.link.Release() }()
	up := startup{members: members, clusters: clusters, background: background, reporter: in.Progress, kubeconfig: kubeconfig}
	err = up.run(ctx)
	switch {
	case ctx.Err() != nil:
		err = interrupted(settings.Command)
	case err == nil:
		state.update(func(r *event.Run) { r.Phase, r.Kubeconfig = event.PhaseUp, kubeconfig.link.Path })
		err = use(ctx, running{members: members, clusters: clusters, seen: seen, kubeconfig: kubeconfig.file()})
	}
	if failed, ok := errors.AsType[failure](context.Cause(ctx)); ok {
		err = failed.error
	}

	state.update(func(r *event.Run) { r.Phase = event.PhaseEnding })
	end(nil)
	background.wait()
	err = errors.Join(err, teardown(context.WithoutCancel(ctx), members, clusters.connected()))
	state.update(func(r *event.Run) { r.Phase = event.PhaseEnded })
	if status, _ := journal.Status(); settings.Strict && err == nil {
		return strictError(status.Findings)
	}
	return err
}

// interrupted is the result of a run that was stopped before it was ready. That is a failure only if it had a command to run.
func interrupted(command []string) error {
	if len(command) > 0 {
		return fmt.Errorf("stopped before %s could run: %w", command[0], context.Canceled)
	}
	return nil
}

// stayUp is the time between start-up and teardown.
func stayUp(ctx context.Context, in *Input, command []string, kubeconfig string) error {
	status, err := awaitLeaders(ctx, in.Progress.Journal(), len(command) > 0)
	if ctx.Err() != nil {
		return interrupted(command)
	}
	if err != nil {
		return err
	}
	if len(command) > 0 {
		return in.RunCommand(ctx, command, "KUBECONFIG="+kubeconfig)
	}
	// The command that has started a detached run says this, which keeps the dashboard's token out of the file.
	if status.Output == "" {
		in.Progress.Infof("%s", progress.ReadyText(status, "Press Ctrl-C to stop."))
	}
	// Reading the projects took most of the memory that a run ever needs.
	debug.FreeOSMemory()
	<-ctx.Done()
	return nil
}

// standbyTimeout keeps a run with a command, which nobody may be watching, from waiting for ever.
const standbyTimeout = 2 * time.Minute

// awaitLeaders returns once no operator waits for a leader Lease, since the run is not ready before that.
func awaitLeaders(ctx context.Context, journal *event.Journal, limited bool) (event.Status, error) {
	if limited {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, standbyTimeout)
		defer cancel()
	}
	standingBy := func(r event.Resource) bool { return r.State == event.Standby }
	status, err := journal.Await(ctx, func(s event.Status) bool { return !slices.ContainsFunc(s.Resources, standingBy) })
	if err != nil {
		waiting := status.Resources[slices.IndexFunc(status.Resources, standingBy)]
		return status, fmt.Errorf("operator %q did not lead within %s: %s", waiting.Name, standbyTimeout, waiting.Message)
	}
	return status, nil
}
