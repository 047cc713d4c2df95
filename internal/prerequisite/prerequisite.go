// Package prerequisite installs the charts and manifests that a cluster needs
// before an operator. It creates what is missing, and changes nothing that is there.
package prerequisite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/internal/wire"
)

const timeout = 5 * time.Minute

// Input is one prerequisite and where it goes.
type Input struct {
	Resource *model.Resource
	Config   *rest.Config
	Progress *progress.Reporter
	Resolve  wire.Resolver
	// Owner, if set, removes the manifests' objects when its run ends. A chart's release stays.
	Owner *ownership.Run
}

// Loaded is a prerequisite that has been read, and is ready to install.
type Loaded struct {
	Input
	objects []*manifest.Object
	chart   helm.Chart
	values  map[string]any
}

// Install is Load and Apply.
func Install(ctx context.Context, in Input) error {
	loaded, err := Load(in)
	if err == nil {
		err = loaded.Apply(ctx)
	}
	if err != nil {
		return fmt.Errorf("resource %q: %w", in.Resource.Name, err)
	}
	return nil
}

// Load changes nothing.
func Load(in Input) (l *Loaded, err error) {
	l = &Loaded{Input: in}
	for _, path := range in.Resource.Paths {
		objects, _, err := project.ReadManifests(path, in.Resource.Name)
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			if _, err := wire.ExpandAll(o.Object, in.Resolve); err != nil {
				return nil, fmt.Errorf("%s: %w", o.Source, err)
			}
		}
		l.objects = append(l.objects, objects...)
	}
	if in.Resource.Kind != model.HelmChart {
		return l, nil
	}
	chart := in.Resource.Chart
	if l.values, err = helm.Overrides(chart.ValueFiles, chart.Values, nil); err != nil {
		return nil, err
	}
	for _, assignment := range chart.StringValues {
		key, _, _ := strings.Cut(assignment, "=")
		if assignment, err = wire.Expand(assignment, in.Resolve); err != nil {
			return nil, err
		}
		if helm.SetLiteral(l.values, assignment) != nil {
			return nil, fmt.Errorf("the value %q is not written as key=value", key)
		}
	}
	l.chart, err = helm.Fetch(chart.Ref, chart.Repository, chart.Version)
	return l, err
}

// Apply returns once the prerequisite is ready.
func (l *Loaded) Apply(ctx context.Context) error {
	client, err := kubernetes.NewForConfig(l.Config)
	if err != nil {
		return err
	}
	// With no nodes, no pod will ever be ready.
	nodes, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{Limit: 1})
	runsPods := err != nil || len(nodes.Items) > 0
	step := l.Progress.Step("Installing %s", l.Resource.Name)
	if l.chart != nil {
		return step.Done(l.installChart(ctx, client, runsPods))
	}
	return step.Done(l.createObjects(ctx, client, runsPods))
}

func (l *Loaded) installChart(ctx context.Context, client kubernetes.Interface, runsPods bool) error {
	release := helm.Client{Config: l.Config, Name: l.Resource.Name, Namespace: cmp.Or(l.Resource.Chart.Namespace, l.Resource.Name)}
	last, err := release.Last()
	switch {
	case err != nil:
		return err
	case last != nil && last.Status == "deployed":
		l.Progress.Infof("The release %s/%s is already there, and is left as it is", release.Namespace, release.Name)
		return nil
	case last != nil && !last.Uninstalled:
		return fmt.Errorf("the release %s/%s is %s: repair or uninstall it with helm", release.Namespace, release.Name, last.Status)
	}
	if err := kube.EnsureNamespace(ctx, client, release.Namespace, nil); err != nil {
		return err
	}
	failed, err := release.Apply(ctx, helm.Change{
		Chart: l.chart, Values: l.values, Replace: last != nil, Timeout: timeout, NoPods: !runsPods,
		Ready: func(context.Context) (bool, error) { return true, nil },
	})
	if err != nil && failed != nil {
		return errors.Join(err, release.Uninstall(context.WithoutCancel(ctx)))
	}
	return err
}
