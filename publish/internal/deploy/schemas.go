package deploy

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/helmrelease"
)

// schemas keeps a deploy from harming stored objects by a change to their CRD.
type schemas struct {
	release *helmrelease.Release
	guard   crdlifecycle.Guard
}

func newSchemas(in Input, p *plan, r *helmrelease.Release) schemas {
	return schemas{release: r, guard: crdlifecycle.Guard{Saved: r.Saved(in.App, in.Console), Allow: p.settings.AllowBreaking}}
}

// check comes before any write. It goes by the manifests, since the chart may not render until its prerequisites are installed.
func (s schemas) check(ctx context.Context, p *plan) (crdlifecycle.SchemaChanges, error) {
	if enabled, set, _ := unstructured.NestedBool(p.overrides, "crds", "enabled"); set && !enabled {
		return nil, nil
	}
	previous, err := s.release.Helm.Objects(ctx, s.release.Last)
	if err != nil {
		return nil, err
	}
	wanted := manifest.Select(p.bundle.Objects(), manifest.CRD)
	live, err := s.release.LiveCopies(ctx, wanted)
	if err != nil {
		return nil, err
	}
	var changes crdlifecycle.SchemaChanges
	crds, err := replacements(wanted, previous, live)
	if err == nil {
		changes, err = s.guard.Check(ctx, crds)
	}
	if err != nil {
		return changes, fmt.Errorf("%s cannot be deployed, and nothing was changed: %w", s.release, err)
	}
	return changes, nil
}

// approve looks again just before the change, since objects may have been written while the images were delivered.
func (s schemas) approve(ctx context.Context, c *change) (crdlifecycle.SchemaChanges, error) {
	var changes crdlifecycle.SchemaChanges
	crds, err := replacements(c.objects, c.previous, c.live)
	if err == nil {
		changes, err = s.guard.Approve(ctx, crds)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be deployed, and is as it was: %w", s.release, err)
	}
	return changes, nil
}

// replacements returns, once each, the CRDs among objects that the cluster has already, as Helm would leave them.
func replacements(objects, previous []*manifest.Object, live []*unstructured.Unstructured) ([]*kube.CRD, error) {
	var crds []*kube.CRD
	for i, o := range objects {
		if !o.Is(manifest.CRD) || live[i] == nil || slices.ContainsFunc(crds, func(crd *kube.CRD) bool { return crd.Name == o.GetName() }) {
			continue
		}
		if err := droppedVersions(o, live[i]); err != nil {
			return nil, err
		}
		// Helm leaves alone what neither revision sets. A CRD that the release adopts gets the chart's setting.
		if last := counterpart(previous, o); conversion(&o.Unstructured) == nil && last != nil && conversion(&last.Unstructured) == nil {
			o = o.Clone()
			if err := unstructured.SetNestedMap(o.Object, conversion(live[i]), "spec", "conversion"); err != nil {
				return nil, err
			}
		}
		crd, err := bundle.AsCRD(o)
		if err != nil {
			return nil, err
		}
		crds = append(crds, crd)
	}
	return crds, nil
}

func conversion(crd *unstructured.Unstructured) map[string]any {
	settings, _, _ := unstructured.NestedMap(crd.Object, "spec", "conversion")
	return settings
}
