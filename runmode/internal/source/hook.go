package source

import (
	"context"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/runmode/internal/network"
)

// hookedBuild compiles an operator with the hook for the cluster's network, unless that is off or cannot be had.
type hookedBuild struct {
	checked bool
	hook    *network.Hook
	// without says why there is no hook.
	without string
	// progress is told how far a long compile has come.
	progress func(format string, args ...any)
}

func (b *hookedBuild) build(ctx context.Context, run *model.Run, spec gobuild.Spec, report *progress.Resource) error {
	if run.ClusterNetwork != nil && !*run.ClusterNetwork {
		b.checked, b.without = true, "it is switched off"
	}
	if !b.checked {
		hook, err := network.NewHook(ctx, spec.Dir)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		b.checked, b.hook = true, hook
		if err != nil {
			b.without = err.Error()
			report.WarnOnce("it cannot reach Services and pods, since " + b.without + ": for that, use --in-pod")
		}
	}
	spec, err := b.hook.AddTo(spec)
	if err != nil {
		return err
	}
	spec.Progress = b.progress
	return gobuild.Build(ctx, spec)
}
