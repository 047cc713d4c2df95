package runmode

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/store"
	"github.com/operatorhost/operatorhost/runmode/internal/dashboard"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
	"github.com/operatorhost/operatorhost/runmode/internal/logs"
)

// run is one "apphost run".
type run struct {
	app   *Input
	flags Settings
	dir   *store.RunDir
	logs  logs.Buffer
	// end stops the run as a signal would. It closes ending.
	end    context.CancelFunc
	ending <-chan struct{}
	// up is closed when start-up is over, and ended when teardown is.
	up, ended chan struct{}
	debugger  string // the path of dlv

	clusters  []*cluster
	members   []member
	operators []*operator
	values    *launch.Values
	dashboard *dashboard.Server
}

// Run is the run command. It is called by the apphost package, not by an AppHost.
func Run(ctx context.Context, app *Input, flags Settings) (err error) {
	if err := checkCommand(flags.Command); err != nil {
		return err
	}
	r := newRun(app, flags)
	if r.values, err = launch.NewValues(app.App, launch.Sources{Parameter: app.Value, Kubeconfig: r.kubeconfigOf}); err != nil {
		return err
	}
	if r.dir, err = store.CreateRunDir(app.ID); err != nil {
		return err
	}
	ctx, r.end = context.WithCancel(ctx)
	r.ending = ctx.Done()
	defer func() {
		r.end()
		err = errors.Join(err, r.dir.Remove())
	}()
	if !flags.NoDashboard {
		if r.dashboard, err = dashboard.Start(r, app.Progress.Redact); err != nil {
			return err
		}
		defer r.dashboard.Close()
	}
	closeSocket, err := control.Serve(r.dir.Path, r)
	if err != nil {
		return err
	}
	defer closeSocket()
	var supervisors sync.WaitGroup
	defer func() {
		r.end()
		supervisors.Wait()
		err = errors.Join(err, r.teardown(context.WithoutCancel(ctx)))
		close(r.ended)
	}()

	if err := r.start(ctx); ctx.Err() != nil {
		return r.interrupted()
	} else if err != nil {
		return err
	}
	for _, m := range r.members {
		supervisors.Go(func() { m.supervise(ctx) })
	}
	close(r.up)
	if len(flags.Command) > 0 {
		return r.runCommand(ctx)
	}
	r.announce()
	// Reading the projects took most of the memory that a run ever needs.
	debug.FreeOSMemory()
	<-ctx.Done()
	return nil
}

func newRun(app *Input, flags Settings) *run {
	r := &run{app: app, flags: flags, up: make(chan struct{}), ended: make(chan struct{})}
	for _, env := range app.Environments {
		r.clusters = append(r.clusters, &cluster{env: env, progress: app.Progress})
	}
	for _, spec := range app.Operators {
		if spec.Run == nil {
			app.Progress.Infof("Operator %q is not started: %s", spec.Name, noRunTarget)
			continue
		}
		o := newOperator(r, spec)
		r.operators, r.members = append(r.operators, o), append(r.members, o)
	}
	for _, spec := range app.Resources {
		if spec.Environment != "" {
			r.members = append(r.members, newGroundwork(r, spec))
		} else {
			r.members = append(r.members, newService(r, spec))
		}
	}
	return r
}

const noRunTarget = "it has no run target; give it one with RunWithKubernetes"

func (r *run) cluster(environment string) *cluster {
	return r.clusters[slices.Index(r.app.Environments, r.app.Environment(environment))]
}

// connected returns the clusters that the run uses.
func (r *run) connected() []*cluster {
	return slices.DeleteFunc(slices.Clone(r.clusters), func(c *cluster) bool { return !c.used.Load() })
}

// member returns nil for an operator with no run target.
func (r *run) member(name string) member {
	if i := slices.IndexFunc(r.members, func(m member) bool { return m.base().name == name }); i >= 0 {
		return r.members[i]
	}
	return nil
}

// interrupted is the result of a run that was stopped before it was ready. That is a failure only if it had a command to run.
func (r *run) interrupted() error {
	if len(r.flags.Command) > 0 {
		return fmt.Errorf("stopped before %s could run: %w", r.flags.Command[0], context.Canceled)
	}
	return nil
}

func (r *run) kubeconfigPath() string { return filepath.Join(r.dir.Path, "kubeconfig") }

func (r *run) announce() {
	if r.dashboard != nil {
		r.app.Progress.Infof("Dashboard: %s", r.dashboard.URL())
	}
	if len(r.connected()) == 0 {
		r.app.Progress.Infof("No cluster is in use. Press Ctrl-C to stop.")
		return
	}
	r.app.Progress.Infof("Ready. Press Ctrl-C to stop. To reach the cluster from another terminal:\n    export KUBECONFIG='%s'",
		strings.ReplaceAll(r.kubeconfigPath(), "'", `'\''`))
}
