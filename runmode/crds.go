package runmode

import (
	"context"
	"fmt"
	"path"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/project"
)

type definition = apiextensionsv1.CustomResourceDefinition

// loadCRDs gathers the project's CRDs and the third-party ones, less those that are filtered out.
func (o *operator) loadCRDs(ctx context.Context, v *version) error {
	objects := manifest.Select(v.project.Objects, manifest.CRD)
	own := len(objects)
	for _, source := range o.Run.ExtraCRDs {
		dir := o.Source.Dir
		if source.Module != "" {
			var err error
			if dir, err = gobuild.ModuleDir(ctx, gobuild.Spec{Dir: dir, Scratch: o.Source.CacheDir}, source.Module); err != nil {
				return fmt.Errorf("third-party CRDs: %w", err)
			}
		}
		found, inputs, err := project.ReadManifests(model.Abs(dir, source.Path), o.Name)
		if err != nil {
			return fmt.Errorf("third-party CRDs: %w", err)
		}
		if found = manifest.Select(found, manifest.CRD); len(found) == 0 {
			return fmt.Errorf("third-party CRDs: %s holds none", model.Abs(dir, source.Path))
		}
		if objects = append(objects, found...); source.Module == "" {
			v.inputs = append(v.inputs, inputs...)
		}
	}
	used, seen := map[string]bool{}, map[string]bool{}
	matches := func(patterns []string, name string) (found bool) {
		for _, pattern := range patterns {
			if ok, _ := path.Match(pattern, name); ok {
				found, used[pattern] = true, true
			}
		}
		return found
	}
	for i, object := range objects {
		name := object.GetName()
		included := matches(o.Run.IncludeCRDs, name) || len(o.Run.IncludeCRDs) == 0
		if matches(o.Run.ExcludeCRDs, name) || !included || seen[name] {
			continue
		}
		crd, err := manifest.As[definition](object)
		if err != nil {
			return err
		}
		v.crds, seen[name], v.thirdParty[name] = append(v.crds, crd), true, i >= own
	}
	for _, pattern := range slices.Concat(o.Run.IncludeCRDs, o.Run.ExcludeCRDs) {
		if !used[pattern] {
			o.warn(fmt.Sprintf("the pattern %q matches no CRD; names look like plural.group", pattern))
		}
	}
	return nil
}

// crdsToApply leaves out the third-party CRDs that the persistent policy would overwrite.
func (o *operator) crdsToApply(ctx context.Context, v *version) ([]*definition, error) {
	var crds []*definition
	for _, crd := range v.crds {
		if o.policy == crdlifecycle.Persistent && v.thirdParty[crd.Name] {
			current, err := o.cluster.clients.CRDs.Get(ctx, crd.Name, metav1.GetOptions{})
			if err != nil && !apierrors.IsNotFound(err) {
				return nil, fmt.Errorf("cannot tell whether the CRD %s exists: %w", crd.Name, err)
			}
			if err == nil && !ownership.Ephemeral(ownership.CRD(crd.Name), current) {
				continue
			}
		}
		crds = append(crds, crd)
	}
	return crds, nil
}

func (o *operator) checkCRDs(ctx context.Context, v *version) error {
	crds, err := o.crdsToApply(ctx, v)
	if err != nil {
		return err
	}
	return o.cluster.crds.Check(ctx, o.policy, crds)
}

func (o *operator) applyCRDs(ctx context.Context, v *version) error {
	crds, err := o.crdsToApply(ctx, v)
	if err != nil {
		return err
	}
	changes, err := o.cluster.crds.Apply(ctx, o.policy, crds)
	for _, change := range changes {
		if change.Warning != "" {
			o.warn(fmt.Sprintf("the CRD %s: %s", change.Name, change.Warning))
		}
		if change.Action != crdlifecycle.Unchanged {
			o.progress.Infof("CRD %s: %s (%s)", change.Name, change.Action, o.policy)
		}
		v.managed[change.Name] = change.Managed
	}
	return err
}
