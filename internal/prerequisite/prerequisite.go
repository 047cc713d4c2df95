// Package prerequisite installs the charts and manifests that a cluster needs
// before an operator. It creates what is missing, and changes nothing that is somebody else's.
package prerequisite

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/wire"
)

const timeout = 5 * time.Minute

// Input is one prerequisite and where it goes.
type Input struct {
	Resource *model.Resource
	Clients  *kube.Clients
	Progress *progress.Reporter
	Resolve  wire.Resolver
	// Owner, if set, removes the manifests' objects when its run ends. A chart's release stays.
	Owner *ownership.Run
}

// Loaded is a prerequisite that has been read, and is ready to install.
type Loaded struct {
	Input
	content installer
}

// installer is a chart or a set of manifests.
type installer interface {
	install(ctx context.Context, runsPods bool) error
}

// Load reads the manifests, or downloads the chart unless its release is installed. It changes nothing.
func Load(ctx context.Context, in Input) (l *Loaded, err error) {
	l = &Loaded{Input: in}
	if in.Resource.Kind == model.HelmChart {
		l.content, err = loadChart(ctx, in)
	} else {
		l.content, err = loadManifests(in)
	}
	return l, err
}

// Apply returns once the prerequisite's CRDs are served and its workloads are ready. It may be called again.
func (l *Loaded) Apply(ctx context.Context) error {
	// With no nodes, no pod will ever be ready.
	nodes, err := l.Clients.Typed.CoreV1().Nodes().List(ctx, metav1.ListOptions{Limit: 1})
	runsPods := err != nil || len(nodes.Items) > 0
	step := l.Progress.Step("Installing %s", l.Resource.Name)
	return step.Done(l.content.install(ctx, runsPods))
}
