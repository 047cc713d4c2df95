package discover

import (
	"path/filepath"
	"slices"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/project/internal/render"
)

// declared returns the installs that the project points to, by its Makefile and by the scaffold's convention.
func (f *finder) declared() []*candidate {
	all := f.deployed()
	dir := f.layout.defaultKustomization()
	if render.IsKustomization(dir) && !slices.ContainsFunc(all, func(c *candidate) bool { return c.paths[0] == dir }) {
		all = append(all, f.read(dir))
	}
	return all
}

// deployed returns what "make deploy" installs, or else "make install". It is one candidate unless the recipe has alternatives.
func (f *finder) deployed() []*candidate {
	var installs, parts []*candidate
	for _, target := range []string{"deploy", "install"} {
		found := len(installs) > 0
		for _, path := range deployedBy(f.Makefile, f.Renderer.Dir, target) {
			if f.layout.isSide(path) || render.IsOurOutput(path) || slices.ContainsFunc(slices.Concat(installs, parts), readFrom(path)) {
				continue
			}
			c := f.readWith(f.Renderer, append(evidence{deployedByMake}, f.layout.cluesOf(path)...), []string{path})
			if c.err == nil && !c.hasWorkload() {
				parts = append(parts, c)
			} else if !found {
				installs = append(installs, c)
			}
		}
	}
	// A recipe may also install what the operator depends on.
	isOwn := func(c *candidate) bool { return c.place.has(inUsualPlace) || c.content.has(runsProject) }
	installs = joinPlain(slices.DeleteFunc(installs, func(c *candidate) bool { return !isOwn(c) && (len(installs) > 1 || c.err != nil) }))
	for _, c := range installs {
		for _, part := range parts {
			before := len(c.set.Objects)
			include(c.set, part.set)
			if len(c.set.Objects) > before {
				c.paths = append(c.paths, part.paths...)
			}
		}
		c.name = f.nameOf(c.paths)
		f.judgeContent(c)
	}
	return installs
}

// readFrom is a test for a candidate that has already read all of a file or a kustomization.
func readFrom(path string) func(*candidate) bool {
	return func(c *candidate) bool {
		return slices.Contains(c.set.Inputs, path) || slices.Contains(c.set.Inputs, filepath.Join(path, "kustomization.yaml"))
	}
}

// joinPlain makes one install of several files that a recipe applies, unless they are alternatives.
func joinPlain(all []*candidate) []*candidate {
	var objects []*manifest.Object
	for _, c := range all {
		if c.err != nil || c.place.has(isChart, isKustomization) {
			return all
		}
		objects = append(objects, c.set.Objects...)
	}
	if len(all) < 2 || holdsAlternatives(objects) {
		return all
	}
	for _, c := range all[1:] {
		include(all[0].set, c.set)
		all[0].paths = append(all[0].paths, c.paths...)
	}
	return all[:1]
}
