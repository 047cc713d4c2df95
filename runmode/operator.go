package runmode

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/runmode/internal/account"
	"github.com/operatorhost/operatorhost/runmode/internal/certs"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
	"github.com/operatorhost/operatorhost/runmode/internal/webhooks"
)

// operator is one operator during a run. One goroutine at a time works on it:
// start-up, then its supervisor, then teardown. Others use requests and status.
type operator struct {
	*model.Operator
	run      *run
	cluster  *cluster
	progress *progress.Reporter
	policy   crdlifecycle.Policy
	requests chan request

	current *version
	process *instance // nil while none runs
	builds  int
	seeded  map[string]bool
	sources sources

	// These last across reloads.
	ports            launch.Ports
	certificate      certs.Pair
	hooks            webhooks.Hooks
	awaitsConversion bool
	account          *account.Account
	debugAddress     string

	warned sync.Map
	mu     sync.Mutex
	status control.Resource
}

func newOperator(r *run, spec *model.Operator, c *cluster) *operator {
	return &operator{
		Operator: spec, run: r, cluster: c, progress: r.app.Progress,
		policy: ptr.Deref(spec.Run.Policy, crdlifecycle.Ephemeral), requests: make(chan request), seeded: map[string]bool{},
		status: control.Resource{Name: spec.Name, Kind: "operator", State: control.Starting, Environment: c.env.Name()},
	}
}

// path is in the operator's part of the run's private folder.
func (o *operator) path(elements ...string) string {
	return filepath.Join(append([]string{o.run.dir.Path, "operators", o.Name}, elements...)...)
}

func (o *operator) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("operator %q: %w", o.Name, err)
}

// warn prints each warning once, however often the operator is reloaded.
func (o *operator) warn(warnings ...string) {
	for _, warning := range warnings {
		if _, printed := o.warned.LoadOrStore(warning, true); !printed {
			o.progress.Warnf("operator %q: %s", o.Name, warning)
		}
	}
}

// report publishes the operator's state to other goroutines.
func (o *operator) report(state control.State, message string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.status.State, o.status.Message, o.status.PID = state, message, 0
	o.status.Namespace, o.status.Debugger = o.current.project.Namespace, o.debugAddress
	if o.process != nil {
		o.status.PID = o.process.PID()
	}
}

func (o *operator) snapshot() control.Resource {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.status
}

// check finds what would stop the operator, without changing the cluster.
func (o *operator) check(ctx context.Context) error {
	return o.named(errors.Join(o.checkCRDs(ctx, o.current), o.checkDeployed(ctx, o.current.project)))
}

func (o *operator) installCurrent(ctx context.Context) error { return o.install(ctx, o.current) }

func (o *operator) firstStart(ctx context.Context) error {
	if o.Run.ExplicitStart {
		message := fmt.Sprintf("start it with \"apphost restart %s\"", o.Name)
		o.progress.Infof("Operator %q is waiting: %s", o.Name, message)
		o.report(control.Waiting, message)
		return nil
	}
	if err := o.start(ctx); err != nil {
		return err
	}
	if err := o.seed(ctx); err != nil {
		return err
	}
	o.report(control.Ready, "")
	return nil
}

// start brings the current version up, from no process to one that the cluster calls.
func (o *operator) start(ctx context.Context) error {
	step := o.progress.Step("Starting %s", o.Name)
	for _, stage := range []func(context.Context) error{o.launch, o.redirectConversion, o.awaitReady, o.registerWebhooks} {
		if err := stage(ctx); err != nil {
			return step.Done(err)
		}
	}
	return step.Done(nil)
}

// close ends all that the operator has on this machine.
func (o *operator) close() {
	o.stop()
	o.hooks.Close()
	if o.account != nil {
		o.account.Close()
	}
}
