package deploy

import (
	"context"
	"fmt"

	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/prerequisite"
	"github.com/operatorhost/operatorhost/publish/internal/helmrelease"
)

// installPrerequisites reads them all first, so that a mistake in the last leaves the cluster as it was.
func installPrerequisites(ctx context.Context, user *console.Console, p *plan, r *helmrelease.Release) error {
	resolve := p.bundle.Resolver(p.bundle.Namespace, func(declared *model.Parameter) (string, error) {
		return parameters{user: user, overrides: p.overrides}.value(ctx, declared)
	})
	var loaded []*prerequisite.Loaded
	for _, resource := range p.prerequisites {
		l, err := prerequisite.Load(ctx, prerequisite.Input{Resource: resource, Clients: r.Kube, Progress: user.Progress, Resolve: resolve})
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
