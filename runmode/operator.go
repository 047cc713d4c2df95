package runmode

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/runmode/internal/account"
	"github.com/operatorhost/operatorhost/runmode/internal/certs"
	"github.com/operatorhost/operatorhost/runmode/internal/dashboard"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
	"github.com/operatorhost/operatorhost/runmode/internal/webhooks"
)

// operator is one operator during a run.
type operator struct {
	*model.Operator
	*node
	cluster  *cluster
	progress *progress.Reporter
	policy   crdlifecycle.Policy
	// installed is closed once start-up has put its CRDs into the cluster.
	installed chan struct{}

	current *version
	process *instance // nil while none runs
	builds  int
	seeded  map[string]bool
	sources sources
	backoff backoff

	// These last across reloads.
	ports            launch.Ports
	certificate      certs.Pair
	hooks            webhooks.Hooks
	awaitsConversion bool
	account          *account.Account
	debugAddress     string
	warned           sync.Map
	view             dashboard.Operator // under node.mu
}

func newOperator(r *run, spec *model.Operator) *operator {
	wiring := spec.Wiring
	wiring.Waits = slices.Concat(wiring.Waits, r.app.Prerequisites(spec.Run.Environment, nil))
	o := &operator{
		Operator: spec, node: newNode(r, spec.Name, "operator", wiring, spec.Run.ExplicitStart),
		cluster: r.cluster(spec.Run.Environment), progress: r.app.Progress, policy: crdPolicies[spec.Run.Policy],
		installed: make(chan struct{}), seeded: map[string]bool{},
	}
	o.status.Environment, o.status.Controllable = spec.Run.Environment, true
	return o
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
	o.update(func(s *control.Resource) {
		s.State, s.Message, s.PID = state, message, 0
		s.Namespace, s.Debugger = o.current.project.Namespace, o.debugAddress
		if o.process != nil {
			s.PID = o.process.PID()
		}
	})
}

// check finds what would stop the operator, without changing the cluster.
func (o *operator) check(ctx context.Context) error {
	err := o.checkDeployed(ctx, o.current.project)
	// A prerequisite may bring the CRDs that it requires.
	if o.policy != crdlifecycle.Require || len(o.prerequisites()) == 0 {
		err = errors.Join(o.checkCRDs(ctx, o.current), err)
	}
	return o.named(err)
}

func (o *operator) firstStart(ctx context.Context) error {
	if err := o.start(ctx); err != nil {
		return o.named(err)
	}
	if err := o.seed(ctx); err != nil {
		return o.named(err)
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
