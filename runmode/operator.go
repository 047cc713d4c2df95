package runmode

import (
	"context"
	"fmt"
	"path/filepath"

	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/runmode/internal/certs"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
)

// operator is one operator during a run. One goroutine at a time works on it:
// start-up, then its supervisor, then teardown.
type operator struct {
	*model.Operator
	run      *run
	cluster  *cluster
	progress *progress.Reporter
	policy   crdlifecycle.Policy

	current     *version
	process     *instance // nil while none runs
	builds      int
	ports       launch.Ports
	certificate certs.Pair
	warned      map[string]bool
}

func newOperator(r *run, spec *model.Operator, c *cluster) *operator {
	return &operator{
		Operator: spec, run: r, cluster: c, progress: r.app.Progress,
		policy: ptr.Deref(spec.Run.Policy, crdlifecycle.Ephemeral), warned: map[string]bool{},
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
		if !o.warned[warning] {
			o.warned[warning] = true
			o.progress.Warnf("operator %q: %s", o.Name, warning)
		}
	}
}

// check finds what would stop the operator, without changing the cluster.
func (o *operator) check(ctx context.Context) error {
	return o.named(o.cluster.crds.Check(ctx, o.policy, o.current.crds))
}

func (o *operator) installCurrent(ctx context.Context) error { return o.install(ctx, o.current) }

// start brings the current version up, from no process to seeded.
func (o *operator) start(ctx context.Context) error {
	step := o.progress.Step("Starting %s", o.Name)
	err := o.launch(ctx)
	if err == nil {
		err = o.awaitReady(ctx)
	}
	if err := step.Done(err); err != nil {
		return err
	}
	return o.seed(ctx)
}
