// Package target finds what an AppHost publishes: a chart for each
// environment, and plain YAML or an OLM bundle for each operator that asks for it.
package target

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/format"
)

// Target is some operators in one format.
type Target struct {
	// Name is that of the environment or the operator, and of the output folder.
	Name    string
	Format  format.Format
	Members []bundle.Member
	scope   bundle.Scope
	// defaultNamespace is the environment's, if it names one.
	defaultNamespace string
}

// All returns the targets in the order of their declaration.
func All(app *model.App) []*Target {
	var all []*Target
	charts := map[string]*Target{}
	for _, op := range app.Operators {
		for _, options := range op.Publish {
			t, known := charts[options.Environment]
			switch {
			case options.OLM:
				t, known = olmTarget(app, op), false
			case options.Environment == "":
				t = &Target{Name: op.Name, Format: format.Plain{}}
			case !known:
				env := app.Environment(options.Environment)
				t = &Target{Name: env.Name, Format: format.NewChart(env, op.Name), defaultNamespace: env.Helm.Namespace}
				t.scope = bundle.Scope{Environment: env.Name, Programs: true}
				charts[env.Name] = t
			}
			if !known {
				all = append(all, t)
			}
			t.Members = append(t.Members, bundle.Member{Operator: op, Options: options})
		}
	}
	return all
}

// olmTarget takes its version, its namespace and its Go apps from the operator's first chart, if there is one.
func olmTarget(app *model.App, op *model.Operator) *Target {
	env := &model.Environment{}
	if i := slices.IndexFunc(op.Publish, func(p *model.Publish) bool { return p.Environment != "" }); i >= 0 {
		env = app.Environment(op.Publish[i].Environment)
	}
	return &Target{
		Name: op.Name + "-olm", Format: format.OLM{Version: env.Helm.ChartVersion},
		scope: bundle.Scope{Environment: env.Name, Programs: true}, defaultNamespace: env.Helm.Namespace,
	}
}

// Namespace is the one that the AppHost names, or "" to use that of the manifests.
func (t *Target) Namespace() string {
	for _, member := range t.Members {
		if member.Options.Namespace != "" {
			return member.Options.Namespace
		}
	}
	return t.defaultNamespace
}

// Load is Read as a step that the user sees.
func (t *Target) Load(ctx context.Context, app *model.App, reporter *progress.Reporter) (*bundle.Bundle, error) {
	step := reporter.Step("Reading the manifests for %q", t.Name)
	b, err := t.Read(ctx, app)
	return b, step.Done(err)
}

// Read reads the members' manifests, and applies their options.
func (t *Target) Read(ctx context.Context, app *model.App) (*bundle.Bundle, error) {
	b, err := bundle.Load(ctx, t.Members, t.Namespace())
	if err != nil {
		return nil, err
	}
	return b, b.AddResources(app, t.scope)
}

// Deployable is a target that is an environment's chart.
type Deployable struct {
	*Target
	Chart format.Chart
}

// ForEnvironment returns the chart of the environment that -e names, or with "", the only one.
func ForEnvironment(app *model.App, name string) (*Deployable, error) {
	var charts []*Deployable
	var names []string
	for _, t := range All(app) {
		if c, ok := t.Format.(format.Chart); ok {
			charts = append(charts, &Deployable{Target: t, Chart: c})
			names = append(names, t.Name)
		}
	}
	choices := strings.Join(names, ", ")
	switch {
	case len(charts) == 0:
		return nil, errors.New("no operator is published to an environment: call PublishAsKubernetesOperator in the AppHost")
	case name == "" && len(charts) == 1:
		return charts[0], nil
	case name == "":
		return nil, console.UsageError{Err: fmt.Errorf("operators are published to several environments: choose with -e, from %s", choices)}
	case !slices.Contains(names, name):
		err := fmt.Errorf("no operator is published to an environment named %q: choose with -e, from %s", name, choices)
		return nil, console.UsageError{Err: err}
	}
	return charts[slices.Index(names, name)], nil
}
