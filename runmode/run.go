package runmode

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/rundir"
	"github.com/operatorhost/operatorhost/runmode/internal/logs"
)

// run is one "apphost run".
type run struct {
	app   *model.App
	flags model.RunFlags
	dir   *rundir.Dir
	logs  logs.Buffer
	// end stops the run as a signal would. It closes ending.
	end    context.CancelFunc
	ending <-chan struct{}
	// up is closed when start-up is over, and ended when teardown is.
	up, ended chan struct{}
	debugger  string // the path of dlv

	clusters  []*cluster
	operators []*operator
}

// Run is the run command. It is called by the apphost package, not by an AppHost.
func Run(ctx context.Context, app *model.App, flags model.RunFlags) (err error) {
	if err := checkCommand(flags.Command); err != nil {
		return err
	}
	r := newRun(app, flags)
	if r.dir, err = rundir.Create(app.ID); err != nil {
		return err
	}
	ctx, r.end = context.WithCancel(ctx)
	r.ending = ctx.Done()
	closeSocket, err := control.Serve(r.dir.Path, r)
	if err != nil {
		r.end()
		return errors.Join(err, r.dir.Remove())
	}
	var supervisors sync.WaitGroup
	defer func() {
		r.end()
		supervisors.Wait()
		err = errors.Join(err, r.teardown(context.WithoutCancel(ctx)))
		close(r.ended)
		closeSocket()
		err = errors.Join(err, r.dir.Remove())
	}()

	if err := r.start(ctx); ctx.Err() != nil {
		return r.interrupted()
	} else if err != nil {
		return err
	}
	for _, o := range r.operators {
		supervisors.Go(func() { o.supervise(ctx) })
	}
	close(r.up)
	if len(flags.Command) > 0 {
		return r.runCommand(ctx)
	}
	r.announce()
	<-ctx.Done()
	return nil
}

func newRun(app *model.App, flags model.RunFlags) *run {
	r := &run{app: app, flags: flags, up: make(chan struct{}), ended: make(chan struct{})}
	for _, spec := range app.Operators {
		if spec.Run == nil {
			app.Progress.Infof("Operator %q is not started: %s", spec.Name, noRunTarget)
			continue
		}
		i := slices.IndexFunc(r.clusters, func(c *cluster) bool { return c.env == spec.Run.Environment })
		if i < 0 {
			i = len(r.clusters)
			r.clusters = append(r.clusters, &cluster{env: spec.Run.Environment, progress: app.Progress})
		}
		r.operators = append(r.operators, newOperator(r, spec, r.clusters[i]))
	}
	return r
}

const noRunTarget = "it has no run target; give it one with RunWithKubernetes"

// start has three stages. The first two change nothing in any cluster, so bad input costs nothing.
func (r *run) start(ctx context.Context) error {
	if err := r.prepareDebugging(ctx); err != nil {
		return err
	}
	prepare, prepareCtx := errgroup.WithContext(ctx)
	for _, c := range r.clusters {
		prepare.Go(func() error { return c.connect(prepareCtx, r.app, environments.ForRun) })
	}
	for _, o := range r.operators {
		prepare.Go(func() (err error) {
			o.current, err = o.prepare(prepareCtx)
			return err
		})
	}
	if err := prepare.Wait(); err != nil {
		return err
	}

	var problems []error
	for _, o := range r.operators {
		problems = append(problems, o.check(ctx))
	}
	if err := errors.Join(append(problems, r.writeKubeconfig())...); err != nil {
		return err
	}

	for _, c := range r.clusters {
		if err := c.takeOver(ctx); err != nil {
			return err
		}
	}
	// One operator may watch the kinds of another, so all CRDs come before any process.
	for _, stage := range []func(*operator, context.Context) error{(*operator).installCurrent, (*operator).firstStart} {
		group, groupCtx := errgroup.WithContext(ctx)
		for _, o := range r.operators {
			group.Go(func() error { return o.named(stage(o, groupCtx)) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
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
	if len(r.clusters) == 0 {
		r.app.Progress.Infof("Nothing is running. Press Ctrl-C to stop.")
		return
	}
	r.app.Progress.Infof("Ready. Press Ctrl-C to stop. To reach the cluster from another terminal:\n    export KUBECONFIG='%s'",
		strings.ReplaceAll(r.kubeconfigPath(), "'", `'\''`))
}
