package prerequisite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/wire"
)

type chart struct {
	release  helm.Client
	progress *progress.Reporter
	values   map[string]any
	fetch    func(context.Context) (helm.Chart, error)
	// files is nil until the chart is needed, so that a cluster that has the release needs no network.
	files helm.Chart
}

func loadChart(ctx context.Context, in Input) (*chart, error) {
	spec := in.Resource.Chart
	values, err := helm.Overrides(spec.ValueFiles, spec.Values, nil)
	if err != nil {
		return nil, err
	}
	for _, assignment := range spec.StringValues {
		expanded, err := wire.Expand(assignment, in.Resolve)
		if err != nil {
			return nil, err
		}
		if helm.SetLiteral(values, expanded) != nil {
			key, _, _ := strings.Cut(assignment, "=")
			return nil, fmt.Errorf("the value %q is not written as key=value", key)
		}
	}
	c := &chart{
		release:  helm.Client{Cluster: in.Clients, Name: in.Resource.Name, Namespace: cmp.Or(spec.Namespace, in.Resource.Name)},
		progress: in.Progress,
		values:   values,
		fetch: func(ctx context.Context) (helm.Chart, error) {
			return helm.Fetch(ctx, spec.Ref, spec.Repository, spec.Version)
		},
	}
	_, err = c.prepare(ctx)
	return c, err
}

// prepare returns the release's last revision, which may be nil, and fetches the chart if it is to be installed.
func (c *chart) prepare(ctx context.Context) (*helm.Revision, error) {
	last, err := c.release.Last(ctx)
	switch {
	case err != nil:
	case last.Installed() && !last.Deployed():
		err = fmt.Errorf("the release %s/%s is %s: repair or uninstall it with helm", c.release.Namespace, c.release.Name, last.Status)
	case !last.Installed() && c.files == nil:
		c.files, err = c.fetch(ctx)
	}
	return last, err
}

func (c *chart) install(ctx context.Context, runsPods bool) error {
	last, err := c.prepare(ctx)
	if err != nil {
		return err
	}
	if last.Installed() {
		c.progress.Infof("The release %s/%s is already there, and is left as it is", c.release.Namespace, c.release.Name)
		return nil
	}
	if _, err := c.release.Cluster.EnsureNamespace(ctx, c.release.Namespace, nil); err != nil {
		return err
	}
	failed, err := c.release.Apply(ctx, helm.Change{Chart: c.files, Values: c.values, From: last, Timeout: timeout, NoPods: !runsPods})
	if err != nil && failed != nil {
		ctx, cancel := kube.WithGrace(ctx)
		defer cancel()
		return errors.Join(err, c.release.Uninstall(ctx))
	}
	return err
}
