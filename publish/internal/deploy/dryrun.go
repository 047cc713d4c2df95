package deploy

import (
	"cmp"
	"context"
	"fmt"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/publish/internal/diff"
	"github.com/operatorhost/operatorhost/publish/internal/helmrelease"
)

// DryRunResult is what a deploy would do.
type DryRunResult struct {
	helmrelease.Location
	// Provisioning is what would be created in a cloud.
	Provisioning  []string          `json:"provisioning,omitempty"`
	Images        map[string]string `json:"images"`
	Changes       diff.Changes      `json:"changes"`
	Prerequisites []string          `json:"prerequisites,omitempty"`
	// SchemaChanges are the breaking ones.
	SchemaChanges crdlifecycle.SchemaChanges `json:"schemaChanges,omitempty"`
}

// DryRun is Run up to the check. It builds the images, since their names are part of the difference.
func DryRun(ctx context.Context, in Input, settings Settings) (*DryRunResult, error) {
	p, err := makePlan(ctx, in, settings)
	if err != nil {
		return nil, err
	}
	p.dryRun = true
	r, err := p.connect(ctx, in.Connector, in.Connector.Request(ctx, p.target.Name, environments.ForExisting))
	if err != nil {
		return nil, err
	}
	defer r.Close(ctx)
	built, err := build(ctx, in.Progress, p, r, builtImages{})
	if err != nil {
		return nil, err
	}
	result := &DryRunResult{Images: built.names()}
	if result.Provisioning, err = provisioning(ctx, in.Connector, p); err != nil {
		return nil, err
	}
	for _, resource := range p.prerequisites {
		in.Progress.Infof("A deploy would first install what is missing of the prerequisite %q", resource.Name)
		result.Prerequisites = append(result.Prerequisites, resource.Name)
	}
	for _, op := range p.bundle.Operators {
		for _, o := range op.Configuration {
			in.Progress.Infof("A deploy would also create %s, if it is missing and not switched off", o)
		}
	}
	if r == nil {
		result.Location = helmrelease.Locate(p.target.Chart, p.bundle.Namespace)
		result.Changes, err = changesInNewCluster(ctx, in.Progress, p, built)
	} else {
		result.Location = r.Location
		schemas := newSchemas(in, p, r)
		if result.SchemaChanges, err = schemas.check(ctx, p); err != nil {
			return nil, err
		}
		schemas.guard.Warn(result.SchemaChanges)
		result.Changes, err = changesInCluster(ctx, in, p, r, built)
	}
	if err != nil {
		return nil, err
	}
	for i, c := range result.Changes {
		// A live object may hold a secret that someone else put there.
		result.Changes[i].Diff = in.Progress.Redact(c.Diff)
	}
	return result, nil
}

// provisioning returns what a deploy would create in a cloud.
func provisioning(ctx context.Context, connector helmrelease.Connector, p *plan) ([]string, error) {
	cloud, ok := connector.Provider(p.target.Name).(environments.Provisioner)
	if !ok {
		return nil, nil
	}
	req := connector.Request(ctx, p.target.Name, environments.ForDeploy)
	req.DeployTarget, req.Workloads = true, p.workloads()
	steps, err := cloud.Plan(ctx, req)
	if err != nil {
		return nil, fmt.Errorf("environment %q: %w", p.target.Name, err)
	}
	return steps, nil
}

func changesInNewCluster(ctx context.Context, reporter *progress.Reporter, p *plan, built builtImages) (diff.Changes, error) {
	values, err := installValues(ctx, reporter, p, nil, built)
	if err != nil {
		return nil, err
	}
	rendered, err := helm.Render(p.chart.Files, p.target.Chart.Helm.ReleaseName, p.bundle.Namespace, values)
	if err != nil {
		return nil, err
	}
	objects, err := manifest.Parse([]byte(rendered.Manifest), "the rendered chart")
	changes := diff.Changes{}
	for _, o := range objects {
		err = cmp.Or(err, changes.Add(o, nil, &o.Unstructured))
	}
	return changes, err
}

func changesInCluster(ctx context.Context, in Input, p *plan, r *helmrelease.Release, built builtImages) (diff.Changes, error) {
	c, err := check(ctx, in, p, r, built)
	if err != nil {
		return nil, err
	}
	if c.takeover != nil {
		in.Progress.Infof("%s", c.takeover.describe())
	}
	return c.diff(ctx, r)
}

// diff has the API server say what each update would give.
func (c *change) diff(ctx context.Context, r *helmrelease.Release) (changes diff.Changes, err error) {
	changes = diff.Changes{}
	for i, o := range c.objects {
		after := &o.Unstructured
		if c.live[i] != nil && (c.takeover == nil || counterpart(c.takeover.replaced, o) == nil) {
			if after, err = r.Helm.DryRunUpdate(ctx, c.original(i), o, c.live[i]); err != nil {
				return nil, fmt.Errorf("the cluster would refuse the change to %s: %w", o, err)
			}
		}
		if err := changes.Add(o, c.live[i], after); err != nil {
			return nil, err
		}
	}
	dropped, err := c.dropped(ctx, r)
	if err != nil {
		return nil, err
	}
	for _, o := range c.previous {
		if counterpart(c.objects, o) != nil || counterpart(dropped.Spared, o) != nil || helm.OutlivesRelease(o) || r.Foreign {
			continue
		}
		live, err := r.Kube.Get(ctx, o)
		if live != nil {
			err = changes.Add(o, live, nil)
		}
		if err != nil {
			return nil, err
		}
	}
	return changes, nil
}
