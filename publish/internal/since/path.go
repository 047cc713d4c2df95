package since

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/earlier"
	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/publish/internal/format"
)

// Both sides are rendered under these names, whatever they would be installed as.
const previewRelease, previewNamespace = "release", "namespace"

// fromPath reads a chart, manifests, another checkout of the one operator, or the folder that an earlier publish wrote its targets to.
func fromPath(ctx context.Context, path string, present []Present) ([]pair, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	switch {
	case isChart(path):
		return fromChart(ctx, path, present)
	case slices.ContainsFunc(present, func(p Present) bool { return isOutput(filepath.Join(path, p.Target.Name)) }):
		return fromOutput(ctx, path, present)
	case exists(filepath.Join(path, "go.mod")) && len(operatorDirs(present)) == 1:
		return fromCheckouts(ctx, present, func(_ context.Context, dir string) (earlier.Checkout, error) {
			return earlier.Checkout{Present: dir, Earlier: path}, nil
		})
	}
	before, _, err := project.ReadManifests(path, present[0].Target.Name)
	whole := pair{name: names(present), before: before}
	for _, p := range present {
		whole.after = append(whole.after, p.Bundle.Objects()...)
	}
	return []pair{whole}, err
}

func fromOutput(ctx context.Context, dir string, present []Present) (pairs []pair, err error) {
	for _, p := range present {
		own := []pair{{name: p.Target.Name, after: p.Bundle.Objects()}}
		if folder := filepath.Join(dir, p.Target.Name); isOutput(folder) {
			if own, err = fromPath(ctx, folder, []Present{p}); err != nil {
				return nil, err
			}
		}
		pairs = append(pairs, own...)
	}
	return pairs, nil
}

func fromChart(ctx context.Context, ref string, present []Present) ([]pair, error) {
	files, err := helm.Fetch(ctx, ref, "", "")
	if err != nil {
		return nil, err
	}
	whole := pair{name: names(present)}
	if whole.before, err = helm.Preview(files, previewRelease, previewNamespace); err != nil {
		return nil, err
	}
	for _, p := range present {
		objects, err := p.rendered()
		if err != nil {
			return nil, err
		}
		whole.after = append(whole.after, objects...)
	}
	return []pair{whole}, nil
}

func (p Present) rendered() ([]*manifest.Object, error) {
	if _, chart := p.Target.Format.(format.Chart); chart {
		return helm.Preview(p.Files, previewRelease, previewNamespace)
	}
	return p.Bundle.Objects(), nil
}

func names(present []Present) string {
	var all []string
	for _, p := range present {
		all = append(all, p.Target.Name)
	}
	return strings.Join(all, ", ")
}

func operatorDirs(present []Present) map[string]bool {
	dirs := map[string]bool{}
	for _, p := range present {
		for _, member := range p.Target.Members {
			dirs[member.Operator.Source.Dir] = true
		}
	}
	return dirs
}

func isChart(path string) bool {
	return strings.HasSuffix(path, ".tgz") || strings.HasSuffix(path, ".tar.gz") || exists(filepath.Join(path, "Chart.yaml"))
}

func isOutput(dir string) bool { return exists(filepath.Join(dir, ".apphost-output")) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
