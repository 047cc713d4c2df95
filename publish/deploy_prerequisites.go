package publish

import (
	"context"
	"fmt"
	"slices"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/prerequisite"
)

func (d *deployment) prerequisites() []*model.Resource {
	return slices.DeleteFunc(slices.Clone(d.app.Resources), func(r *model.Resource) bool { return r.Environment != d.target.name || r.RunOnly })
}

// installPrerequisites comes before the checks, which look for the kinds that prerequisites bring.
// All are read first, so that a mistake in the last leaves the cluster as it was.
func (d *deployment) installPrerequisites(ctx context.Context, r *release) error {
	parameter := func(p *model.Parameter) (string, error) { return d.parameter(ctx, p) }
	var loaded []*prerequisite.Loaded
	for _, resource := range d.prerequisites() {
		l, err := prerequisite.Load(ctx, prerequisite.Input{
			Resource: resource, Clients: r.Cluster, Progress: d.app.Progress, Resolve: d.bundle.Resolver(r.Namespace, parameter),
		})
		if err != nil {
			return fmt.Errorf("resource %q: %w", resource.Name, err)
		}
		loaded = append(loaded, l)
	}
	for _, l := range loaded {
		if err := l.Apply(ctx); err != nil {
			return fmt.Errorf("resource %q: %w", l.Resource.Name, err)
		}
	}
	return nil
}

// unchanged tells the user what a refused deploy has left behind.
func (d *deployment) unchanged() string {
	switch {
	case len(d.prerequisites()) == 0:
		return "and nothing was changed"
	case d.flags.DryRun:
		return "at least without the prerequisites, which a dry run does not install"
	}
	return "and nothing but its prerequisites was installed"
}
