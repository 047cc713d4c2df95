package source

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/internal/wire"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
	"github.com/operatorhost/operatorhost/runmode/internal/webhooks"
)

// newVersion adds to a project what only a run needs: third-party CRDs, seeds, local files and the values of placeholders.
func newVersion(
	ctx context.Context, o *model.Operator, p *project.Project, values *launch.Values, inPod bool, report *progress.Resource,
) (*Version, error) {
	v := &Version{Project: p, Webhooks: webhooks.Find(p), Files: map[string]string{}, inputs: slices.Clone(p.Inputs)}
	extra, err := v.readExtraCRDs(ctx, o)
	if err != nil {
		return nil, fmt.Errorf("third-party CRDs: %w", err)
	}
	if v.CRDs, err = selectCRDs(manifest.Select(p.Objects, manifest.CRD), extra, o.Run, report); err != nil {
		return nil, err
	}
	if err := v.readSeeds(o, values.Resolver(ctx)); err != nil {
		return nil, fmt.Errorf("seed: %w", err)
	}
	if err := v.findFiles(o); err != nil {
		return nil, err
	}
	if inPod {
		return v, values.WirePod(ctx, o, p)
	}
	v.Wired, err = values.WireOperator(ctx, o, p)
	return v, err
}

func (v *Version) readExtraCRDs(ctx context.Context, o *model.Operator) (all []*manifest.Object, err error) {
	for _, source := range o.Run.ExtraCRDs {
		dir := o.Source.Dir
		if source.Module != "" {
			if dir, err = gobuild.ModuleDir(ctx, gobuild.Spec{Dir: dir, Scratch: o.Source.CacheDir}, source.Module); err != nil {
				return nil, err
			}
		}
		objects, inputs, err := project.ReadManifests(model.Abs(dir, source.Path), o.Name)
		if err != nil {
			return nil, err
		}
		crds := manifest.Select(objects, manifest.CRD)
		if len(crds) == 0 {
			return nil, fmt.Errorf("%s holds none", model.Abs(dir, source.Path))
		}
		all = append(all, crds...)
		if source.Module == "" {
			v.inputs = append(v.inputs, inputs...)
		}
	}
	return all, nil
}

// selectCRDs leaves out those that the run's patterns filter out, and a second of one name.
func selectCRDs(own, extra []*manifest.Object, run *model.Run, report *progress.Resource) ([]CRD, error) {
	used := map[string]bool{}
	matches := func(patterns []string, name string) (found bool) {
		for _, pattern := range patterns {
			if ok, _ := path.Match(pattern, name); ok {
				found, used[pattern] = true, true
			}
		}
		return found
	}
	var crds []CRD
	for i, object := range slices.Concat(own, extra) {
		name := object.GetName()
		included := matches(run.IncludeCRDs, name) || len(run.IncludeCRDs) == 0
		if matches(run.ExcludeCRDs, name) || !included || slices.ContainsFunc(crds, func(crd CRD) bool { return crd.Name == name }) {
			continue
		}
		crd, err := manifest.As[kube.CRD](object)
		if err != nil {
			return nil, err
		}
		crds = append(crds, CRD{CRD: crd, ThirdParty: i >= len(own)})
	}
	for _, pattern := range slices.Concat(run.IncludeCRDs, run.ExcludeCRDs) {
		if !used[pattern] {
			report.WarnOnce(fmt.Sprintf("the pattern %q matches no CRD; names look like plural.group", pattern))
		}
	}
	return crds, nil
}

func (v *Version) readSeeds(o *model.Operator, resolve wire.Resolver) error {
	for _, path := range o.Run.Seeds {
		objects, inputs, err := project.ReadManifests(model.Abs(o.Source.Dir, path), o.Name)
		if err != nil {
			return err
		}
		for _, object := range objects {
			if err := wire.ExpandObject(object, resolve); err != nil {
				return fmt.Errorf("%s: %w", object.Source, err)
			}
		}
		v.Seeds = append(v.Seeds, objects...)
		v.inputs = append(v.inputs, inputs...)
	}
	return nil
}

func (v *Version) findFiles(o *model.Operator) error {
	dir := model.Abs(o.Source.Dir, o.Run.WorkingDir)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fmt.Errorf("its working directory %s is not a folder", dir)
	}
	for containerPath, file := range o.Run.Files {
		if file.Path == "" {
			continue
		}
		local := model.Abs(o.Source.Dir, file.Path)
		if _, err := os.Stat(local); err != nil {
			return fmt.Errorf("the file for %s: %w", containerPath, err)
		}
		v.Files[containerPath] = local
		v.inputs = append(v.inputs, local)
	}
	return nil
}
