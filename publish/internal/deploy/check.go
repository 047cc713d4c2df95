package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/publish/internal/release"
)

// change is an install or an upgrade, and how the cluster stands before it.
type change struct {
	helm.Change
	namespaceLabels map[string]string
	// objects are those of the new revision, and previous those of the last.
	objects, previous []*manifest.Object
	// live has the cluster's copy of each of objects, or nil.
	live []*unstructured.Unstructured
}

// check returns the change if nothing in the cluster stands in its way. It writes nothing.
func check(ctx context.Context, in Input, p *plan, r *release.Release, built builtImages) (*change, error) {
	values, err := installValues(ctx, in.Progress, p, r, built)
	if err != nil {
		return nil, err
	}
	c := &change{
		Change:          helm.Change{Chart: p.chart.Files, Values: values, From: r.Last, Timeout: p.settings.Timeout},
		namespaceLabels: p.bundle.NamespaceLabels,
	}
	step := in.Progress.Step("Checking the chart against the cluster")
	err = c.observe(ctx, r)
	if err == nil {
		err = c.conflicts(ctx, r, in.Owner)
	}
	if step.Done(err) == nil {
		return c, nil
	}
	if missing, ok := errors.AsType[*helm.MissingKindsError](err); ok && slices.ContainsFunc(missing.Groups, isCertManager) {
		err = fmt.Errorf("%w\nThe manifests need cert-manager: install it in the cluster first, or declare it with AddHelmChart", err)
	}
	return nil, fmt.Errorf("%s cannot be deployed, %s: %w", r, leftBehind(p), err)
}

// leftBehind tells the user what a refused deploy has done to the cluster.
func leftBehind(p *plan) string {
	switch {
	case len(p.prerequisites) == 0:
		return "and nothing was changed"
	case p.dryRun:
		return "at least without the prerequisites, which a dry run does not install"
	}
	return "and nothing but its prerequisites was installed"
}

func isCertManager(group string) bool { return strings.HasSuffix(group, manifest.Certificate.Group) }

func (c *change) observe(ctx context.Context, r *release.Release) (err error) {
	if c.objects, err = r.Helm.DryRun(ctx, c.Change); err != nil {
		return err
	}
	if c.previous, err = r.Helm.Objects(ctx, r.Last); err != nil {
		return err
	}
	c.live, err = liveCopies(ctx, r, c.objects)
	return err
}

// liveCopies returns the cluster's copy of each object, or nil.
func liveCopies(ctx context.Context, r *release.Release, objects []*manifest.Object) ([]*unstructured.Unstructured, error) {
	live := make([]*unstructured.Unstructured, len(objects))
	var group errgroup.Group
	group.SetLimit(16)
	for i, o := range objects {
		group.Go(func() (err error) {
			live[i], err = r.Kube.Get(ctx, o)
			return err
		})
	}
	return live, group.Wait()
}

// conflicts reports, all at once, the objects that are not the release's to change. The owner is the AppHost's.
func (c *change) conflicts(ctx context.Context, r *release.Release, owner string) error {
	var errs []error
	for i, o := range c.objects {
		live := c.live[i]
		switch {
		case live == nil:
		case o.Is(manifest.CRD):
			errs = append(errs, crdConflict(ctx, r, owner, o, live))
		case !r.Helm.ID().Owns(live) && counterpart(c.previous, o) == nil:
			errs = append(errs, fmt.Errorf("%s belongs to %s: remove that installation first, or deploy to another cluster",
				o, ownership.OwnerOf(live)))
		}
	}
	return errors.Join(errs...)
}

// counterpart finds the same object in another revision, or returns nil.
func counterpart(objects []*manifest.Object, o *manifest.Object) *manifest.Object {
	for _, other := range objects {
		if other.GetName() == o.GetName() && other.GetNamespace() == o.GetNamespace() && other.GroupKind() == o.GroupKind() {
			return other
		}
	}
	return nil
}
