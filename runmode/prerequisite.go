package runmode

import (
	"context"
	"fmt"
	"slices"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/prerequisite"
)

// groundwork is a chart or manifests during a run.
type groundwork struct {
	*node
	spec *model.Resource
	// loaded is nil if the run does not use the environment.
	loaded *prerequisite.Loaded
}

func newGroundwork(r *run, spec *model.Resource) *groundwork {
	wiring := model.Wiring{Waits: slices.Concat(spec.Waits, r.app.Prerequisites(spec.Environment, spec))}
	g := &groundwork{node: newNode(r, spec.Name, string(spec.Kind), wiring, false), spec: spec}
	g.status.Environment = spec.Environment
	return g
}

// load comes after all else is prepared, when it is known which environments the run uses.
func (g *groundwork) load(ctx context.Context) (err error) {
	c := g.run.cluster(g.spec.Environment)
	if holder := g.heldBy(); holder != "" {
		return fmt.Errorf("resource %q waits for %q, which has an explicit start, but is needed before the run is ready", g.name, holder)
	}
	if !c.used.Load() {
		return nil
	}
	g.loaded, err = prerequisite.Load(ctx, prerequisite.Input{
		Resource: g.spec, Clients: c.clients, Progress: g.run.app.Progress, Resolve: g.run.values.Resolver(ctx), Owner: c.owner,
	})
	if err != nil {
		return fmt.Errorf("resource %q: %w", g.name, err)
	}
	return nil
}

func (g *groundwork) firstStart(ctx context.Context) error {
	state, message := control.Ready, ""
	if g.loaded == nil {
		state, message = control.Completed, "not installed, as the run does not use its environment"
	} else if err := g.loaded.Apply(ctx); err != nil {
		return fmt.Errorf("resource %q: %w", g.name, err)
	}
	g.update(func(s *control.Resource) { s.State, s.Message = state, message })
	return nil
}

func (*groundwork) supervise(context.Context) {}
func (*groundwork) close()                    {}
