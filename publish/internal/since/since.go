// Package since is publish --from: it compares what is being published with an earlier state, which is a git ref, a chart or a folder.
package since

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/internal/earlier"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/format"
	"github.com/operatorhost/operatorhost/publish/internal/target"
)

// Comparison is what has changed since the earlier state.
type Comparison struct {
	From        string                     `json:"from"`
	APIChanges  crdlifecycle.SchemaChanges `json:"apiChanges"`
	AddedRights []Right                    `json:"addedRights"`
}

// Present is one target as it is being published.
type Present struct {
	Target *target.Target
	Bundle *bundle.Bundle
	Files  format.Files
}

// pair is the same thing then and now, and in the same form, so that what a chart adds to the manifests shows as no change.
type pair struct {
	name          string
	before, after []*manifest.Object
}

// Compare writes only to a temporary folder.
func Compare(ctx context.Context, ref string, present []Present) (*Comparison, error) {
	comparison, err := compare(ctx, ref, present)
	if err != nil {
		return nil, fmt.Errorf("--from %s: %w", ref, err)
	}
	return comparison, nil
}

func compare(ctx context.Context, ref string, present []Present) (*Comparison, error) {
	pairs, err := read(ctx, ref, present)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(pairs, func(p pair) bool { return slices.ContainsFunc(p.before, isCompared) }) {
		return nil, errors.New("it has no CRD and no RBAC to compare with: name an earlier state of these operators")
	}
	c := &Comparison{From: ref, APIChanges: crdlifecycle.SchemaChanges{}, AddedRights: []Right{}}
	// A CRD may have moved from one target to another.
	before, after := crdsByName{}, crdsByName{}
	for _, p := range pairs {
		added, err := addedRights(p)
		if err := errors.Join(err, before.add(p.before), after.add(p.after)); err != nil {
			return nil, err
		}
		c.AddedRights = append(c.AddedRights, added...)
	}
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		c.APIChanges = append(c.APIChanges, crdlifecycle.Compare(before[name], after[name])...)
	}
	return c, nil
}

func isCompared(o *manifest.Object) bool { return o.Is(manifest.CRD) || o.IsRBAC() }

func read(ctx context.Context, ref string, present []Present) ([]pair, error) {
	if strings.HasPrefix(ref, "oci://") {
		return fromChart(ctx, ref, present)
	}
	_, missing := os.Stat(ref)
	_, notARef := earlier.Resolve(ctx, present[0].Target.Members[0].Operator.Source.Dir, ref)
	switch {
	case missing == nil && notARef == nil:
		return nil, fmt.Errorf("that is both a path and a git ref: write ./%s for the path, or %[1]s^0 for the ref", ref)
	case missing == nil:
		return fromPath(ctx, ref, present)
	case notARef == nil:
		return fromGit(ctx, ref, present)
	}
	return nil, fmt.Errorf("there is no such file or folder, and %w: name a git ref, a chart or a folder of manifests", notARef)
}

type crdsByName map[string]*kube.CRD

func (crds crdsByName) add(objects []*manifest.Object) error {
	for _, o := range manifest.Select(objects, manifest.CRD) {
		if o.GroupVersionKind().Version != "v1" {
			return fmt.Errorf("%s: %s is %s, and only v1 can be compared: name a later state", o.Source, o, o.GetAPIVersion())
		}
		crd, err := bundle.AsCRD(o)
		if err != nil {
			return err
		}
		crds[crd.Name] = crd
	}
	return nil
}
