package discover

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

// complete adds the CRDs and the roles that the project keeps apart from its install.
func (f *finder) complete(r *Result) error {
	if err := f.addCRDs(r); err != nil {
		return err
	}
	return f.addRBAC(r)
}

// Clues among folders of CRDs.
var (
	installedByMake = clue{8, "the Makefile installs them"}
	needsNoWebhook  = clue{1, "they need no conversion webhook"}
)

func (f *finder) addCRDs(r *Result) error {
	if len(manifest.Select(r.Objects, manifest.CRD)) > 0 {
		return nil
	}
	for _, chart := range r.Charts {
		if chartMentions(chart, manifest.CRD.Kind) {
			if len(f.Renderer.Values) == 0 {
				r.Warnings = append(r.Warnings, fmt.Sprintf("the chart in %s has CRDs that its values switch off: set them with --chart-set or WithChartSet",
					f.Renderer.Relative(chart)))
			}
			return nil
		}
	}
	isOwn := func(o *manifest.Object) bool {
		switch {
		case !o.Is(manifest.CRD):
			return false
		case len(f.groups()) > 0:
			return slices.Contains(f.groups(), groupOf(o))
		}
		// Code that defines no API group may still be for the CRDs beside it.
		return !r.HasWorkload() || grantsGroup(r.Objects, []string{groupOf(o)})
	}
	parts, err := f.parts(r, isOwn, manifest.CRD.Kind)
	if err != nil {
		return err
	}
	for _, c := range parts {
		if !slices.ContainsFunc(c.set.Objects, servesSeveralVersions) {
			c.content = append(c.content, needsNoWebhook)
		}
	}
	// Each round takes the best source, and drops those that define any of the same CRDs.
	for len(parts) > 0 {
		top := heaviest(parts, func(*candidate) bool { return true })
		rivals := filter(top, overlaps(top[0]))
		if slices.ContainsFunc(rivals, func(c *candidate) bool { return !sameObjects(c.set.Objects, top[0].set.Objects) }) {
			return fmt.Errorf("the project has several sets of CRDs, and nothing shows which is meant (%s): %s", names(rivals), NameThem)
		}
		r.add(top[0], "CRDs")
		parts = slices.DeleteFunc(parts, overlaps(top[0]))
	}
	return nil
}

func overlaps(a *candidate) func(*candidate) bool {
	return func(b *candidate) bool {
		return slices.ContainsFunc(a.set.Objects, func(x *manifest.Object) bool {
			return slices.ContainsFunc(b.set.Objects, func(y *manifest.Object) bool { return identity(x) == identity(y) })
		})
	}
}

func groupOf(crd *manifest.Object) string {
	spec, _ := crd.Object["spec"].(map[string]any)
	return text(spec, "group")
}

func servesSeveralVersions(crd *manifest.Object) bool {
	return len(slices.DeleteFunc(manifest.Maps(crd.Object, "spec", "versions", "*"), func(v map[string]any) bool { return v["served"] == false })) > 1
}

func (f *finder) addRBAC(r *Result) error {
	if len(manifest.Select(r.Objects, manifest.Role, manifest.ClusterRole, manifest.RoleBinding, manifest.ClusterRoleBinding)) > 0 || len(r.Charts) > 0 {
		return nil
	}
	parts, err := f.parts(r, func(o *manifest.Object) bool { return slices.Contains(rbacKinds, o.GetKind()) }, rbacKinds...)
	if err != nil {
		return err
	}
	parts = filter(parts, func(c *candidate) bool {
		return len(manifest.Select(c.set.Objects, manifest.Role, manifest.ClusterRole)) > 0
	})
	top := heaviest(parts, func(c *candidate) bool {
		if r.HasWorkload() {
			return slices.ContainsFunc(workloads(r.Objects), func(o *manifest.Object) bool { return bindsRole(c.set.Objects, accountOf(o)) })
		}
		named := slices.ContainsFunc(c.set.Objects, func(o *manifest.Object) bool { return f.layout.mentions(o.GetName()) })
		return !c.place.has(inSidePlace) && (named || len(parts) == 1 || grantsGroup(c.set.Objects, f.groups()))
	})
	switch {
	case len(top) == 1:
		r.add(top[0], "roles")
	case len(top) > 1:
		return fmt.Errorf("the project has several sets of roles, and nothing shows which is meant (%s): %s", names(top), NameThem)
	case len(parts) > 0 && !r.HasWorkload():
		r.UnusedRoles = names(parts)
	}
	return nil
}

// parts returns the wanted objects of each folder, and of each chart with no workload, that has one of the kinds and has not been read.
func (f *finder) parts(r *Result, wanted func(*manifest.Object) bool, kinds ...string) ([]*candidate, error) {
	var dirs []string
	paths := map[string][]string{}
	for _, file := range f.survey().files {
		if file.has(kinds...) && !slices.Contains(r.Inputs, file.path) {
			dir := filepath.Dir(file.path)
			dirs, paths[dir] = appendNew(dirs, dir), append(paths[dir], file.path)
		}
	}
	for _, chart := range f.survey().charts {
		if !slices.Contains(r.Charts, chart) && !chartMentions(chart, workloadKinds...) {
			dirs, paths[chart] = append(dirs, chart), []string{chart}
		}
	}
	installed := slices.Concat(deployedBy(f.Makefile, f.Renderer.Dir, "install"), deployedBy(f.Makefile, f.Renderer.Dir, "deploy"))
	var parts []*candidate
	for _, dir := range dirs {
		if f.layout.inOtherProgram(dir) || f.layout.isTest(dir) {
			continue
		}
		c := &candidate{name: f.Renderer.Relative(dir), place: f.layout.cluesOf(dir)}
		if slices.ContainsFunc(installed, func(path string) bool { return within(paths[dir][0], path) }) {
			c.place = append(c.place, installedByMake)
		}
		c.set, c.err = f.Renderer.ReadLoosely(paths[dir]...)
		if c.err != nil && len(r.Objects) == 0 && !c.place.has(inSidePlace) {
			return nil, c.err
		}
		c.set.Objects = slices.DeleteFunc(c.set.Objects, func(o *manifest.Object) bool { return !wanted(o) || isPatch(o) })
		if c.err == nil && len(c.set.Objects) > 0 {
			parts = append(parts, c)
		}
	}
	return parts, nil
}

func isPatch(o *manifest.Object) bool { return o.Is(manifest.CRD) && groupOf(o) == "" }

func (r *Result) add(part *candidate, what string) {
	include(r.Set, part.set)
	evidence := "it has the project's " + what + ", which no install has"
	if more := part.evidence().String(); more != "" {
		evidence += "; " + more
	}
	r.Choices = append(r.Choices, Choice{part.name, evidence})
	if !part.place.has(installedByMake) {
		r.Warnings = append(r.Warnings, fmt.Sprintf("the %s are taken from %s, as no install has them: to choose, %s", what, part.name, NameThem))
	}
}
