package since

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/process"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
)

// locate returns a folder that has an operator's folder within it, and the earlier state of that folder.
type locate func(dir string) (root, earlier string, err error)

// fromCheckouts loads each operator from its earlier source, with the options that the AppHost has now.
func fromCheckouts(ctx context.Context, present []Present, locate locate) ([]pair, error) {
	cache, err := process.NewTempDir("", "from-cache")
	if err != nil {
		return nil, err
	}
	defer cache.Remove()
	var pairs []pair
	for _, p := range present {
		for i, member := range p.Target.Members {
			root, earlier, err := locate(member.Operator.Source.Dir)
			if err != nil {
				return nil, err
			}
			before, err := loadEarlier(ctx, member, root, earlier, cache.Path)
			if err != nil {
				return nil, err
			}
			next := pair{name: member.Operator.Name, before: before, after: p.Bundle.Operators[i].Objects}
			pairs = append(pairs, next)
		}
	}
	return pairs, nil
}

// loadEarlier returns nothing for an operator that did not exist yet.
func loadEarlier(ctx context.Context, member bundle.Member, root, earlier, cache string) ([]*manifest.Object, error) {
	move := func(path string) string {
		if rel, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(rel) {
			return filepath.Join(earlier, rel)
		}
		return path
	}
	op := *member.Operator
	op.Source.Dir, op.Source.CacheDir, op.Source.Manifests = move(op.Source.Dir), filepath.Join(cache, op.Name), nil
	for _, path := range member.Operator.Source.Manifests {
		op.Source.Manifests = append(op.Source.Manifests, move(path))
	}
	// With none of the named manifests left, the project's own are looked for.
	op.Source.Manifests = slices.DeleteFunc(op.Source.Manifests, func(path string) bool { return !exists(path) })
	// A file of values that did not exist yet is taken as it is now.
	op.Source.ChartValueFiles = slices.Clone(op.Source.ChartValueFiles)
	for i, path := range op.Source.ChartValueFiles {
		if exists(move(path)) {
			op.Source.ChartValueFiles[i] = move(path)
		}
	}
	if !exists(op.Source.Dir) {
		return nil, nil
	}
	// Its icon may not have existed yet.
	options := *member.Options
	options.Metadata = nil
	b, err := bundle.Load(ctx, []bundle.Member{{Operator: &op, Options: &options}}, "")
	if err != nil {
		return nil, err
	}
	return b.Objects(), nil
}
