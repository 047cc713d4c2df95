package workload

import (
	"context"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/prerequisite"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/runmode/internal/cluster"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
	"github.com/operatorhost/operatorhost/runmode/internal/supervisor"
)

// Prerequisite is a chart or manifests that a cluster needs first. Starting it installs it.
type Prerequisite struct {
	Spec     *model.Resource
	Cluster  *cluster.Cluster
	Values   *launch.Values
	Progress *progress.Reporter
}

// Saves implements supervisor.Workload.
func (*Prerequisite) Saves() <-chan struct{} { return nil }

// Load needs the cluster to be connected.
func (p *Prerequisite) Load(ctx context.Context) (supervisor.Version, error) {
	loaded, err := prerequisite.Load(ctx, prerequisite.Input{
		Resource: p.Spec, Clients: p.Cluster.Clients, Owner: p.Cluster.Owner, Progress: p.Progress, Resolve: p.Values.Resolver(ctx),
	})
	return &prerequisiteVersion{loaded: loaded}, err
}

type prerequisiteVersion struct {
	local
	loaded *prerequisite.Loaded
}

func (*prerequisiteVersion) Fingerprint() string      { return "" }
func (*prerequisiteVersion) Discard()                 {}
func (*prerequisiteVersion) Describe(*event.Resource) {}

func (v *prerequisiteVersion) Start(ctx context.Context) (supervisor.Instance, error) {
	return elsewhere{}, v.loaded.Apply(ctx)
}
