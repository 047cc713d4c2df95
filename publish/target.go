package publish

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/chart"
)

// target is one folder of the output: an environment's chart, or an operator's plain YAML.
type target struct {
	name string
	// env is nil for plain YAML.
	env     *model.Environment
	members []bundle.Member
	// workloads is set during a deploy.
	workloads []environments.Workload
}

func targets(app *Input) []*target {
	var all []*target
	for _, op := range app.Operators {
		for _, options := range op.Publish {
			member := bundle.Member{Operator: op, Options: options}
			env := app.Environment(options.Environment)
			if env == nil {
				all = append(all, &target{name: op.Name, members: []bundle.Member{member}})
			} else if i := slices.IndexFunc(all, func(t *target) bool { return t.env == env }); i >= 0 {
				all[i].members = append(all[i].members, member)
			} else {
				all = append(all, &target{name: env.Name, env: env, members: []bundle.Member{member}})
			}
		}
	}
	return all
}

// chartTarget returns the environment that -e names, or the only one.
func chartTarget(app *Input, name string) (*target, error) {
	charts := slices.DeleteFunc(targets(app), func(t *target) bool { return t.env == nil })
	var names []string
	for _, t := range charts {
		if t.name == name || name == "" && len(charts) == 1 {
			return t, nil
		}
		names = append(names, t.name)
	}
	switch choices := strings.Join(names, ", "); {
	case len(charts) == 0:
		return nil, errors.New("no operator is published to an environment: call PublishAsKubernetesOperator in the AppHost")
	case name == "":
		return nil, console.UsageError{Err: fmt.Errorf("operators are published to several environments: choose with -e, from %s", choices)}
	default:
		return nil, console.UsageError{Err: fmt.Errorf("no operator is published to an environment named %q: choose with -e, from %s", name, choices)}
	}
}

func (t *target) chartName() string {
	return cmp.Or(t.env.Helm.ChartName, t.members[0].Operator.Name)
}

func (t *target) releaseName() string {
	// Helm's limit, which only a name that comes from an operator's can pass.
	const limit = 53
	name := cmp.Or(t.env.Helm.ReleaseName, t.chartName())
	if len(name) <= limit {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", name[:limit-9], sum[:4])
}

// namespace is the one that the AppHost names, if any.
func (t *target) namespace() string {
	for _, member := range t.members {
		if member.Options.Namespace != "" {
			return member.Options.Namespace
		}
	}
	if t.env == nil {
		return ""
	}
	return t.env.Helm.Namespace
}

func (t *target) load(ctx context.Context, app *Input) (*bundle.Bundle, error) {
	step := app.Progress.Step("Reading the manifests for %q", t.name)
	b, err := bundle.Load(ctx, t.members, t.namespace())
	if err == nil {
		err = b.AddResources(app.App, t.members[0].Options.Environment)
	}
	return b, step.Done(err)
}

// chart is the one source of charts, so that deploy installs what publish writes.
func (t *target) chart(b *bundle.Bundle) (*chart.Chart, error) {
	settings := t.env.Helm
	b.Version, b.AppVersion, b.Description = settings.ChartVersion, settings.AppVersion, settings.Description
	c, err := chart.Build(t.chartName(), b)
	if err == nil {
		err = t.checkSize(c, b.Namespace)
	}
	if err != nil {
		return nil, fmt.Errorf("environment %q: %w", t.name, err)
	}
	return c, nil
}

func warn(app *Input, warnings ...[]string) {
	for _, warning := range slices.Concat(warnings...) {
		app.Progress.Warnf("%s", warning)
	}
}
