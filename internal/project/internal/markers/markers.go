// Package markers generates manifests and deepcopy code from kubebuilder
// markers, in memory, with controller-tools as a library.
package markers

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/operatorhost/operatorhost/internal/project/internal/makefile"
)

// Input says which project to generate for.
type Input struct {
	// Dir is the project's folder.
	Dir string
	// Name is the operator's name, which names the generated role.
	Name string
	Tags []string
	// CacheDir holds results by the hash of their inputs, and the overlay's files.
	CacheDir string
	// HasManifests says that the project commits manifests, so its own recipe decides what is generated.
	HasManifests bool
}

// Output is what generation gave.
type Output struct {
	// Manifests is a YAML stream of CRDs, roles and webhook configurations, for a project with no manifests.
	Manifests []byte
	// Files are the manifests that the project's recipe would write, by absolute path.
	Files map[string][]byte
	// Overlay is a file for "go build -overlay". It is empty when the committed code is current.
	Overlay  string
	Warnings []string
}

// Generate reads the project's markers. It writes only to CacheDir, and is safe for concurrent use.
func Generate(ctx context.Context, in Input) (Output, error) {
	var err error
	if in.Dir, err = filepath.Abs(in.Dir); err != nil {
		return Output{}, err
	}
	plan := builtIn(in.Name)
	if in.HasManifests {
		plan = readRecipe(makefile.Read(in.Dir))
		if len(plan.calls) == 0 {
			return Output{}, nil
		}
	}
	src, err := scan(in.Dir)
	if err != nil {
		return Output{}, fmt.Errorf("looking for markers in %s: %w", in.Dir, err)
	}
	if len(src.packages) == 0 || !in.HasManifests && !src.usesKubebuilder {
		return Output{}, nil
	}
	cache := newCache(in, src, plan)
	if out, ok := cache.load(); ok {
		return out, nil
	}

	plan.checkPaths(src)
	result, err := run(ctx, in, src, plan.calls)
	switch {
	case ctx.Err() != nil:
		return Output{}, context.Cause(ctx)
	case err != nil && plan.more != "":
		return Output{Warnings: []string{fmt.Sprintf("the committed manifests could not be compared with the markers: %v", err)}}, nil
	case err != nil:
		return Output{}, fmt.Errorf("generating from the markers in %s:\n%w", in.Dir, err)
	}
	out, err := result.output(in, plan, cache)
	if err != nil {
		return Output{}, err
	}
	// A file that was saved meanwhile would leave this result under the wrong key.
	if again, err := scan(in.Dir); err != nil || again.hash != src.hash {
		return out, nil
	}
	return out, cache.store(out)
}

// output decides what becomes of the generated files.
func (r *result) output(in Input, plan *recipe, cache *cache) (Output, error) {
	out := Output{Warnings: r.warnings}
	for _, dir := range r.typeDirs {
		cache.dependOn(dir)
	}
	stale := staleCode(r.code)
	if plan.more != "" {
		differing := slices.Collect(maps.Keys(stale))
		for path, generated := range r.manifests {
			if !sameObjects(generated, cache.dependOn(path)) {
				differing = append(differing, path)
			}
		}
		slices.Sort(differing)
		for _, path := range differing {
			out.Warnings = append(out.Warnings, fmt.Sprintf(
				"%s does not agree with the markers. It is used as it is, because %s: run \"make manifests generate\", or name a generate command in the AppHost",
				relative(in.Dir, path), plan.more))
		}
		return out, nil
	}

	if in.HasManifests {
		out.Files = map[string][]byte{}
		for path, generated := range r.manifests {
			out.Files[path] = withVersionOf(cache.dependOn(path), generated)
		}
	} else {
		for _, path := range slices.Sorted(maps.Keys(r.manifests)) {
			out.Manifests = append(out.Manifests, withVersionOf(nil, r.manifests[path])...)
		}
	}
	var err error
	out.Overlay, err = cache.writeOverlay(stale)
	return out, err
}

func relative(dir, path string) string {
	if rel, err := filepath.Rel(dir, path); err == nil {
		return rel
	}
	return path
}
