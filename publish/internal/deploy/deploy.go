// Package deploy is the deploy command. Run lists its steps: plan, build, check, deliver and apply.
package deploy

import (
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/helmrelease"
)

const defaultTimeout = 5 * time.Minute

// Input is the AppHost, its user and its clusters.
type Input struct {
	*model.App
	*console.Console
	Connector helmrelease.Connector
}

// Settings is the command line of deploy.
type Settings struct {
	// Environment may be empty when there is one publish target.
	Environment string
	// Registry replaces the environment's way of delivering images.
	Registry string
	// Images are prebuilt, each as [OPERATOR=]IMAGE.
	Images []string
	// ValueFiles, Set and SetString are as the helm program takes them.
	ValueFiles, Set, SetString []string
	// Recover takes a pending release for one whose deploy was killed.
	Recover bool
	// AllowBreaking saves the objects that a change of their CRD would harm, and goes on.
	AllowBreaking bool
	// TakeOwnership adopts the objects of an installation that something else made.
	TakeOwnership bool
	// Timeout is zero for the default.
	Timeout time.Duration
}

// Result is what a deploy installed.
type Result struct {
	helmrelease.Location
	Revision int `json:"revision"`
	// Images are by operator or Go app.
	Images map[string]string `json:"images"`
	// Workloads are the keys of Images, in the order of their declaration.
	Workloads []string `json:"-"`
	// SchemaChanges are the breaking ones.
	SchemaChanges crdlifecycle.SchemaChanges `json:"schemaChanges,omitempty"`
}

// Run builds the images, delivers them, and installs or upgrades the release.
func Run(ctx context.Context, in Input, settings Settings) (*Result, error) {
	p, err := makePlan(ctx, in, settings)
	if err != nil {
		return nil, err
	}
	// Connecting for a deploy may create a cluster, so all that can fail without one comes first.
	early, err := buildAhead(ctx, in, p)
	if err != nil {
		return nil, err
	}
	r, err := p.connect(ctx, in.Connector, in.Connector.Request(ctx, p.target.Name, environments.ForDeploy))
	if err != nil {
		return nil, err
	}
	defer r.Close(ctx)
	built, err := build(ctx, in.Progress, p, r, early)
	if err != nil {
		return nil, err
	}
	schemas := newSchemas(in, p, r)
	if _, err := schemas.check(ctx, p); err != nil {
		return nil, err
	}
	if err := installPrerequisites(ctx, in.Console, p, r); err != nil {
		return nil, err
	}
	change, err := check(ctx, in, p, r, built)
	if err != nil {
		return nil, err
	}
	if change.takeover != nil {
		if err := confirmTakeover(ctx, in.Console, r, change); err != nil {
			return nil, err
		}
	}
	if err := deliver(ctx, in.Progress, r.Cluster, built); err != nil {
		return nil, err
	}
	breaking, err := schemas.approve(ctx, change)
	if err != nil {
		return nil, err
	}
	revision, err := installer{release: r, ledger: p.ledger, progress: in.Progress, saved: r.Saved(in.App, in.Console)}.apply(ctx, change)
	if err != nil {
		return nil, err
	}
	result := &Result{Location: r.Location, Revision: revision, Images: built.names(), SchemaChanges: breaking}
	for _, img := range built.images {
		result.Workloads = append(result.Workloads, img.workload)
	}
	return result, nil
}

// buildAhead builds for the cluster that is there, or else for the one that a deploy is likely to create.
func buildAhead(ctx context.Context, in Input, p *plan) (builtImages, error) {
	req := in.Connector.Request(ctx, p.target.Name, environments.ForExisting)
	// The connection for the deploy itself says which cluster it is.
	req.Progress = nil
	r, err := p.connect(ctx, in.Connector, req)
	if err != nil {
		return builtImages{}, err
	}
	defer r.Close(ctx)
	notForThisMachine := func(img imagePlan) bool { return len(img.archs) > 0 && !slices.Contains(img.archs, runtime.GOARCH) }
	if r == nil && slices.ContainsFunc(p.images, notForThisMachine) {
		// The new cluster is not expected to be like this machine, so there is nothing to guess from.
		return builtImages{}, nil
	}
	return build(ctx, in.Progress, p, r, builtImages{})
}
