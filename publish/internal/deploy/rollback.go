package deploy

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/publish/internal/chart"
	"github.com/operatorhost/operatorhost/publish/internal/deployed"
	"github.com/operatorhost/operatorhost/publish/internal/helmrelease"
	"github.com/operatorhost/operatorhost/publish/internal/ledger"
)

// RollbackSettings is the command line of rollback. Its fields mean what those of Settings do.
type RollbackSettings struct {
	Environment   string
	AllowBreaking bool
	Timeout       time.Duration
}

// RollbackResult is what a rollback restored.
type RollbackResult struct {
	helmrelease.Location
	// Revision is the new one, which is a copy of Restored.
	Revision int `json:"revision"`
	Restored int `json:"restored"`
	// SchemaChanges are the breaking ones.
	SchemaChanges crdlifecycle.SchemaChanges `json:"schemaChanges,omitempty"`
}

// Rollback is a deploy of the previous revision's objects. It builds and delivers nothing.
func Rollback(ctx context.Context, in Input, settings RollbackSettings) (*RollbackResult, error) {
	found, err := deployed.Open(ctx, deployed.Input(in), settings.Environment)
	if err != nil {
		return nil, err
	}
	r := found.Release
	defer r.Close(ctx)
	previous, err := previousRevision(ctx, r)
	if err != nil {
		return nil, err
	}
	c := &change{Change: helm.Change{Restore: previous, From: r.Last, Timeout: cmp.Or(settings.Timeout, defaultTimeout)}, id: r.Helm.ID()}
	for _, op := range found.Operators {
		c.ownKinds = append(c.ownKinds, op.CRDNames...)
	}
	step := in.Progress.Step("Checking revision %d against the cluster", previous.Number)
	if err := step.Done(c.checkRestore(ctx, r, in.Owner)); err != nil {
		return nil, fmt.Errorf("%s cannot be rolled back, and nothing was changed: %w", r, err)
	}
	saved := r.Saved(in.App, in.Console)
	var breaking crdlifecycle.SchemaChanges
	crds, err := replacements(c.objects, c.previous, c.live)
	if err == nil {
		breaking, err = crdlifecycle.Guard{Saved: saved, Allow: settings.AllowBreaking}.Approve(ctx, crds)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be rolled back, and is as it was: %w", r, err)
	}
	revision, err := installer{release: r, ledger: ledger.For(in.StateDir, r.Location.Environment), progress: in.Progress, saved: saved}.apply(ctx, c)
	if err != nil {
		return nil, err
	}
	return &RollbackResult{Location: r.Location, Revision: revision, Restored: previous.Number, SchemaChanges: breaking}, nil
}

func previousRevision(ctx context.Context, r *helmrelease.Release) (*helm.Revision, error) {
	if r.Last.Busy() {
		return nil, fmt.Errorf(`%s is %s, at revision %d: wait for that deploy, or if it was killed, run "apphost deploy --recover"`,
			r, r.Last.Status, r.Last.Number)
	}
	previous, err := r.Helm.Previous(ctx, r.Last)
	switch {
	case err != nil:
		return nil, err
	case previous == nil:
		return nil, fmt.Errorf("%s has no earlier revision that worked and differs from revision %d: deploy the version that you want", r, r.Last.Number)
	case previous.Chart != r.Last.Chart || previous.ChartAnnotations[chart.FormatAnnotation] != chart.Format:
		return nil, fmt.Errorf("revision %d of %s is from before it was taken over, and was made from another chart: deploy the version that you want",
			previous.Number, r)
	}
	return previous, nil
}

func (c *change) checkRestore(ctx context.Context, r *helmrelease.Release, owner string) (err error) {
	if err := c.observe(ctx, r); err != nil {
		return err
	}
	if err := c.conflicts(ctx, r, owner, false); err != nil {
		return err
	}
	c.converted, err = checkConversions(ctx, r.Kube, c.ownKinds, c.objects)
	return err
}
