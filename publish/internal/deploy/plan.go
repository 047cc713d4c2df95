package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/imagename"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/chart"
	"github.com/operatorhost/operatorhost/publish/internal/helmrelease"
	"github.com/operatorhost/operatorhost/publish/internal/ledger"
	"github.com/operatorhost/operatorhost/publish/internal/target"
)

// plan is all that is known of a deploy with no cluster and no compiler. Later steps only read it.
type plan struct {
	settings      Settings
	dryRun        bool
	target        *target.Deployable
	bundle        *bundle.Bundle
	chart         *chart.Chart
	images        []imagePlan
	prerequisites []*model.Resource
	// overrides are the user's values, and the parameters'.
	overrides map[string]any
	ledger    ledger.Ledger
}

func makePlan(ctx context.Context, in Input, settings Settings) (*plan, error) {
	t, err := target.ForEnvironment(in.App, settings.Environment)
	if err != nil {
		return nil, err
	}
	settings.Timeout = cmp.Or(settings.Timeout, defaultTimeout)
	p := &plan{settings: settings, target: t, ledger: ledger.For(in.StateDir, t.Name)}
	goApps := slices.DeleteFunc(slices.Clone(in.Resources), func(r *model.Resource) bool {
		return r.Kind != model.GoApp || !bundle.Publishes(r, t.Name)
	})
	p.prerequisites = slices.DeleteFunc(slices.Clone(in.Resources), func(r *model.Resource) bool {
		return r.Environment != t.Name || r.RunOnly
	})

	prebuilt, err := parseImageFlags(settings.Images, t.Members, goApps)
	if err != nil {
		return nil, console.UsageError{Err: err}
	}
	if err := imagename.CheckPrefix(settings.Registry); settings.Registry != "" && err != nil {
		return nil, console.UsageError{Err: fmt.Errorf("--registry: %w", err)}
	}
	if p.overrides, err = helm.Overrides(settings.ValueFiles, settings.Set, settings.SetString); err != nil {
		return nil, console.UsageError{Err: err}
	}
	// A provider that never has nodes can say so before minutes go into a build.
	if provider, ok := in.Connector.Provider(t.Name).(environments.DeployChecker); ok {
		if err := provider.CheckDeploy(t.Name); err != nil {
			return nil, fmt.Errorf("environment %q: %w", t.Name, err)
		}
	}
	if _, err := p.ledger.Entries(); err != nil {
		return nil, err
	}

	if p.bundle, err = t.Load(ctx, in.App, in.Progress); err != nil {
		return nil, err
	}
	if p.chart, err = t.Chart.BuildChart(p.bundle); err != nil {
		return nil, err
	}
	for _, warning := range slices.Concat(p.bundle.Warnings, p.chart.Warnings) {
		in.Progress.Warnf("%s", warning)
	}
	if p.images, err = planImages(t.Members, p.bundle.Operators, goApps, prebuilt); err != nil {
		return nil, err
	}
	p.images = append(p.images, planOperands(in.Images, p.chart.Parameters, p.overrides, t.Members[0].Options.Image.Archs)...)
	for _, img := range p.images {
		for _, warning := range img.warnings {
			in.Progress.Warnf("%s: %s", img, warning)
		}
	}
	if err := (parameters{user: in.Console, overrides: p.overrides}).fillIn(ctx, p.chart.Parameters); err != nil {
		return nil, err
	}
	return p, checkOverrides(in.Progress, p)
}

// workloads tells a provider which ServiceAccounts the pods will have, once the user's values are applied.
func (p *plan) workloads() []environments.Workload {
	var workloads []environments.Workload
	for _, op := range p.bundle.Operators {
		account, _, _ := unstructured.NestedString(p.overrides, chart.Key(op.Name), "serviceAccount", "name")
		workloads = append(workloads, environments.Workload{
			Name: op.Name, Namespace: p.bundle.Namespace, ServiceAccount: cmp.Or(account, op.Account),
		})
	}
	return workloads
}

// connect returns nil if req asks for an existing cluster and there is none. It refuses a release that is busy.
func (p *plan) connect(ctx context.Context, connector helmrelease.Connector, req environments.Request) (*helmrelease.Release, error) {
	req.Workloads = p.workloads()
	for _, op := range p.bundle.Operators {
		req.CRDs = append(req.CRDs, op.CRDNames...)
	}
	r, err := helmrelease.Connect(ctx, connector, req, p.target.Chart, p.bundle.Namespace, p.settings.TakeOwnership)
	switch {
	case req.Purpose == environments.ForExisting && errors.Is(err, environments.ErrNoCluster):
		return nil, nil
	case err == nil && r.Last.Busy() && !p.settings.Recover:
		r.Close(ctx)
		return nil, fmt.Errorf("%s is %s, at revision %d from %s. Either another deploy is under way, or one was killed, "+
			"and Helm's record looks the same for both. If none is running, deploy again with --recover",
			r, r.Last.Status, r.Last.Number, r.Last.Started.Local().Format(time.DateTime))
	}
	return r, err
}
