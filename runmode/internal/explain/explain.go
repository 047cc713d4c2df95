// Package explain is the explain command. It loads each operator as a run would, and stops short of the cluster.
package explain

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/port"
	"github.com/operatorhost/operatorhost/internal/process"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/internal/wire"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
	"github.com/operatorhost/operatorhost/runmode/internal/source"
)

// Operator is all that was worked out for one operator.
type Operator struct {
	Name       string              `json:"name"`
	Inferences []project.Inference `json:"inferences"`
	// Process is nil for an operator with no run target, or with an Error.
	Process  *Process `json:"process,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Error is what would stop a run. The inferences are then those that could be made all the same.
	Error string `json:"error,omitempty"`
}

// All builds each operator that has a run target, since only the program knows its flags.
func All(ctx context.Context, app *model.App, reporter *progress.Reporter) ([]Operator, error) {
	scratch, err := process.NewTempDir("", "explain")
	if err != nil {
		return nil, fmt.Errorf("the temporary folder cannot be written: %w: set TMPDIR to one that can", err)
	}
	defer scratch.Remove()
	var pool port.Pool
	defer pool.Close()
	values, err := launch.NewValues(app, &pool, launch.Sources{
		Parameter: func(_ context.Context, p *model.Parameter, _ bool) (string, error) {
			return "<parameter " + p.Name + ">", nil
		},
		Kubeconfig: func(_ context.Context, ref wire.Ref) (string, error) { return "<kubeconfig of " + ref.Name + ">", nil },
	})
	if err != nil {
		return nil, err
	}
	all := []Operator{}
	for _, spec := range app.Operators {
		loader := &source.Operator{
			Spec: spec, Dir: filepath.Join(scratch.Path, spec.Name), Values: values, Report: reporter.Resource(event.KindOperator, spec.Name),
		}
		if spec.Run != nil {
			loader.Namespace = app.Environment(spec.Run.Environment).Helm.Namespace
		}
		o := explain(ctx, loader, launch.NewPorts(&pool))
		slices.SortStableFunc(o.Inferences, func(a, b project.Inference) int {
			return slices.Index(order, a.Subject) - slices.Index(order, b.Subject)
		})
		all = append(all, o)
	}
	return all, context.Cause(ctx)
}

var order = []project.Subject{
	project.MainPackage, project.Manifests, project.ChartValues, project.Generation,
	project.Workload, project.Container, project.Namespace, project.ImageLayout,
}

func explain(ctx context.Context, loader *source.Operator, localPorts *launch.Ports) Operator {
	if loader.Spec.Run == nil {
		return withoutProcess(ctx, loader.Spec, nil)
	}
	v, err := loader.Load(ctx)
	if err != nil {
		return withoutProcess(ctx, loader.Spec, err)
	}
	o := Operator{Name: loader.Spec.Name, Inferences: slices.Concat(v.Project.Inferences, project.ProgramInferences(v.Main))}
	o.Warnings = slices.Clone(v.Project.Warnings)
	if o.Process, err = processOf(ctx, loader, v, localPorts); err != nil {
		o.Error = err.Error()
	}
	return o
}

// withoutProcess makes the inferences that need no build.
func withoutProcess(ctx context.Context, spec *model.Operator, failure error) Operator {
	o := Operator{Name: spec.Name, Inferences: []project.Inference{}}
	p, loadErr := project.LoadOperator(ctx, spec)
	if loadErr == nil {
		o.Inferences, o.Warnings = append(o.Inferences, p.Inferences...), p.Warnings
	}
	main, mainErr := project.FindProgram(spec, p)
	if mainErr == nil {
		o.Inferences = append(o.Inferences, project.ProgramInferences(main)...)
	}
	if err := cmp.Or(failure, loadErr, mainErr); err != nil {
		o.Error = err.Error()
	}
	return o
}
