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

// Output is what generation gave. Its paths are absolute.
type Output struct {
	// Ran says that markers were read.
	Ran bool
	// Manifests is a YAML stream of CRDs, roles and webhook configurations, for a project with no manifests.
	Manifests []byte
	// Files are the manifests that the project's recipe would change.
	Files map[string][]byte
	// Overlay is a file for "go build -overlay". It is empty when the committed code is current.
	Overlay string
	// Stale are the committed files, manifests and code, that are missing or do not agree with the markers.
	Stale []string
	// Kept says why the stale files are used as they are. With it, there are no Files and no Overlay.
	Kept string
	// Mend is the command that brings the stale files up to date.
	Mend string
	// Failure says why nothing could be generated, where the markers are not known to be at fault.
	Failure string
	Ignored []IgnoredRule
}

// Generate reads the project's markers. It writes only to CacheDir, and is safe for concurrent use.
func Generate(ctx context.Context, in Input) (Output, error) {
	var err error
	if in.Dir, err = filepath.Abs(in.Dir); err != nil {
		return Output{}, err
	}
	plan := readRecipe(makefile.Read(in.Dir))
	if !in.HasManifests {
		plan.useBuiltIn(in.Name)
	}
	if len(plan.calls) == 0 {
		return Output{}, nil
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
	version := projectVersion(in.Dir, plan, cache)
	if in.HasManifests && version.isNewer() {
		plan.doesMore("they are from controller-gen %s, which is newer than ours", version)
	}
	var out Output
	result, err := run(ctx, in, src, plan.calls, version)
	switch {
	case ctx.Err() != nil:
		return Output{}, context.Cause(ctx)
	case err == nil:
		if out, err = result.output(in, plan, version, cache); err != nil {
			return Output{}, err
		}
	case lacksModule(err):
		// It is not cached, since the module may be there next time.
		return Output{Failure: "a module is missing: " + firstCause(err)}, nil
	case in.HasManifests && version.differs():
		out.Failure = fmt.Sprintf("the project uses controller-gen %s, and ours, %s, fails: %s", version, libraryVersion(), firstCause(err))
	case plan.more != "":
		out.Failure = firstCause(err)
	default:
		return Output{}, fmt.Errorf("generating from the markers in %s:\n%w", in.Dir, err)
	}
	// A file that was saved meanwhile would leave this result under the wrong key.
	if again, err := scan(in.Dir); err != nil || again.hash != src.hash {
		return out, nil
	}
	return out, cache.store(out)
}

// output decides what becomes of the generated files.
func (r *result) output(in Input, plan *recipe, version generatorVersion, cache *cache) (Output, error) {
	out := Output{Ran: true, Ignored: r.ignored, Kept: plan.more, Mend: plan.mend}
	for _, dir := range r.typeDirs {
		cache.dependOn(dir)
	}
	code := staleCode(r.code, version)
	files := map[string][]byte{}
	for _, path := range slices.Sorted(maps.Keys(r.manifests)) {
		if !in.HasManifests {
			out.Manifests = append(out.Manifests, withVersionOf(nil, r.manifests[path])...)
			continue
		}
		committed := cache.dependOn(path)
		// A recipe that does more may also be what shortens the descriptions.
		same := comparison{version: version, ignoreDescriptions: version.differs() || plan.more != ""}
		if !same.objects(committed, r.manifests[path]) {
			files[path] = withVersionOf(committed, r.manifests[path])
		}
	}
	out.Stale = slices.Concat(slices.Sorted(maps.Keys(files)), slices.Sorted(maps.Keys(code)))
	if plan.more != "" {
		return out, nil
	}
	if len(files) > 0 {
		out.Files = files
	}
	var err error
	out.Overlay, err = cache.writeOverlay(code)
	return out, err
}

func relative(dir, path string) string {
	if rel, err := filepath.Rel(dir, path); err == nil {
		return rel
	}
	return path
}
