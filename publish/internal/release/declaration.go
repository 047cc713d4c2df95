package release

import (
	"errors"
	"fmt"
	"slices"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/about"
	"github.com/operatorhost/operatorhost/publish/internal/release/artifact"
	"github.com/operatorhost/operatorhost/publish/internal/target"
)

// ownEnvironment is that of a release whose operators are published to none.
const ownEnvironment = "release"

// narrow returns a copy of the AppHost that publishes just what is released: one chart, at the version, and any OLM bundles.
// Each operator's first options say how its image is made.
func narrow(app *model.App, version artifact.Version, settings Settings) (narrowed *model.App, warnings []string, err error) {
	env := model.Environment{Name: ownEnvironment}
	hasChart := slices.ContainsFunc(app.Operators, func(op *model.Operator) bool {
		return slices.ContainsFunc(op.Publish, func(p *model.Publish) bool { return p.Environment != "" })
	})
	if hasChart || settings.Environment != "" {
		chart, err := target.ForEnvironment(app, settings.Environment)
		if err != nil {
			return nil, nil, err
		}
		env = *app.Environment(chart.Name)
	}
	env.Helm.ChartVersion, env.Helm.AppVersion = version.String(), version.Typed
	narrowed = clone(app)
	narrowed.Environments = []*model.Environment{&env}
	for _, op := range narrowed.Operators {
		declared := op.Publish
		inChart := find(declared, func(p *model.Publish) bool { return p.Environment == env.Name || !hasChart })
		asOLM := find(declared, func(p *model.Publish) bool { return p.OLM })
		op.Publish = nil
		if inChart != nil {
			inChart.Environment, inChart.OLM = env.Name, false
			op.Publish = append(op.Publish, inChart)
		}
		if asOLM == nil && inChart != nil && settings.OLM {
			// OLM has nobody else to install the CRDs or to grant the rights.
			asOLM = new(*inChart)
			asOLM.Environment, asOLM.OLM, asOLM.SkipCRDs, asOLM.SkipRBAC = "", true, false, false
		}
		if asOLM != nil {
			op.Publish = append(op.Publish, asOLM)
		}
		if len(op.Publish) == 0 && len(declared) > 0 {
			warnings = append(warnings, fmt.Sprintf("operator %q is not released, as it is not published to the environment %q", op.Name, env.Name))
		}
		describe(op, settings.Metadata, declared)
	}
	narrowed.Operators = slices.DeleteFunc(narrowed.Operators, func(op *model.Operator) bool { return len(op.Publish) == 0 })
	if len(narrowed.Operators) == 0 {
		return nil, nil, errors.New("no operator is published: call PublishAsKubernetesOperator in the AppHost")
	}
	return narrowed, warnings, nil
}

// find returns a copy of the first options that match, or nil.
func find(all []*model.Publish, matches func(*model.Publish) bool) *model.Publish {
	if i := slices.IndexFunc(all, matches); i >= 0 {
		return new(*all[i])
	}
	return nil
}

// describe gives each of an operator's targets the metadata of the flags, then its own, and then that of the other targets.
func describe(op *model.Operator, flags model.Metadata, declared []*model.Publish) {
	for _, options := range op.Publish {
		merged := flags
		for _, other := range slices.Concat([]*model.Publish{options}, declared) {
			if other.Metadata != nil {
				merged = about.Merge(merged, *other.Metadata)
			}
		}
		options.Metadata = &merged
	}
}

// clone copies the parts of an AppHost that a release changes.
func clone(app *model.App) *model.App {
	c := *app
	c.Operators, c.Resources, c.Images = copies(app.Operators), copies(app.Resources), copies(app.Images)
	for _, op := range c.Operators {
		op.Publish = copies(op.Publish)
	}
	return &c
}

func copies[T any](all []*T) []*T {
	copied := make([]*T, len(all))
	for i, one := range all {
		copied[i] = new(*one)
	}
	return copied
}
