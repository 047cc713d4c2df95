package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/helm/helmmark"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/publish/internal/helmrelease"
)

// change is an install or an upgrade, and how the cluster stands before it.
type change struct {
	helm.Change
	id              helmmark.Release
	namespaceLabels map[string]string
	// objects are those of the new revision, and previous those of the last.
	objects, previous []*manifest.Object
	// live has the cluster's copy of each of objects, or nil.
	live []*unstructured.Unstructured
	// converted are CRDs outside the release whose conversion webhook it serves.
	converted []*manifest.Object
	// configuration is created during the wait, where it is missing.
	configuration []*manifest.Object
	// ownKinds are the names of the operators' CRDs.
	ownKinds []string
	// takeover is nil unless the release adopts another installation.
	takeover *takeover
	// replaced is what an interrupted takeover had yet to remove.
	replaced []*manifest.Object
}

// check returns the change if nothing in the cluster stands in its way. It writes nothing.
func check(ctx context.Context, in Input, p *plan, r *helmrelease.Release, built builtImages) (*change, error) {
	values, err := installValues(ctx, in.Progress, p, r, built)
	if err != nil {
		return nil, err
	}
	c := &change{
		Change:          helm.Change{Chart: p.chart.Files, Values: values, From: r.Last, Timeout: p.settings.Timeout},
		id:              r.Helm.ID(),
		namespaceLabels: p.bundle.NamespaceLabels,
	}
	for _, op := range p.bundle.Operators {
		c.ownKinds = append(c.ownKinds, op.CRDNames...)
	}
	if c.configuration, err = configuration(p, values); err != nil {
		return nil, err
	}
	step := in.Progress.Step("Checking the chart against the cluster")
	err = c.observe(ctx, r)
	if err == nil {
		err = c.conflicts(ctx, r, in.Owner, p.settings.TakeOwnership)
	}
	if err == nil {
		c.converted, err = checkConversions(ctx, r.Kube, c.ownKinds, c.objects)
	}
	if err == nil && p.settings.TakeOwnership {
		c.takeover, err = planTakeover(ctx, p, r, c)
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

func (c *change) observe(ctx context.Context, r *helmrelease.Release) (err error) {
	if c.Restore != nil {
		c.objects, err = r.Helm.Objects(ctx, c.Restore)
	} else {
		c.objects, err = r.Helm.DryRun(ctx, c.Change)
	}
	if err != nil {
		return err
	}
	if c.previous, err = r.Helm.Objects(ctx, r.Last); err != nil {
		return err
	}
	if c.live, err = r.LiveCopies(ctx, c.objects); err != nil {
		return err
	}
	if c.replaced, err = findReplaced(ctx, r); err != nil {
		return err
	}
	for i := range c.objects {
		if c.live[i] != nil && c.lastManifest(i) == nil {
			c.Originals = append(c.Originals, c.original(i))
		}
	}
	return nil
}

// isOthers reports whether the i-th object exists, and is not the release's to change.
func (c *change) isOthers(r *helmrelease.Release, i int) bool {
	o, live := c.objects[i], c.live[i]
	switch {
	case live == nil || r.Helm.ID().Owns(live):
		return false
	case o.Is(manifest.CRD):
		return !adoptable(live)
	}
	return counterpart(c.previous, o) == nil
}

// conflicts reports, all at once, the objects that are not the release's to change. The owner is the AppHost's.
func (c *change) conflicts(ctx context.Context, r *helmrelease.Release, owner string, takeOwnership bool) error {
	var errs []error
	for i, o := range c.objects {
		var err error
		if c.live[i] != nil && o.Is(manifest.CRD) {
			err = crdConflict(ctx, r, owner, o, c.live[i])
		}
		if err == nil && c.isOthers(r, i) && !takeOwnership {
			remedy := "adopt that installation with --take-ownership, or deploy to another cluster"
			if o.Is(manifest.CRD) {
				remedy = "adopt it with --take-ownership, or leave it to its owner with publish.SkipCRDs() or --set crds.enabled=false"
			}
			err = fmt.Errorf("%s belongs to %s: %s", o, ownership.OwnerOf(c.live[i]), remedy)
		}
		errs = append(errs, err)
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
