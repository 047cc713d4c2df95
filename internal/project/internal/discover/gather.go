package discover

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/project/internal/render"
)

// read makes a candidate of paths, judged by the place of the first.
func (f *finder) read(paths ...string) *candidate {
	return f.readWith(f.Renderer, f.layout.cluesOf(paths[0]), paths)
}

func (f *finder) readWith(renderer render.Renderer, place evidence, paths []string) *candidate {
	c := &candidate{name: f.nameOf(paths), paths: paths, place: place}
	if len(f.Renderer.Values) > 0 && place.has(isChart) {
		c.place = append(c.place, takesValues)
	}
	c.set, c.err = renderer.Read(paths...)
	f.judgeContent(c)
	return c
}

func (f *finder) nameOf(paths []string) string {
	var names []string
	for _, path := range paths {
		names = append(names, f.Renderer.Place(path))
	}
	return strings.Join(names, " + ")
}

func (f *finder) judgeContent(c *candidate) {
	c.content = nil
	if !c.hasWorkload() {
		return
	}
	all := workloads(c.set.Objects)
	if slices.ContainsFunc(all, func(o *manifest.Object) bool { return bindsRole(c.set.Objects, accountOf(o)) }) {
		c.content = append(c.content, hasBoundRole)
	}
	if f.runsProject(c) {
		c.content = append(c.content, runsProject)
	}
	if len(manifest.Select(c.set.Objects, manifest.CRD)) > 0 {
		c.content = append(c.content, hasCRDs)
	}
}

// runsProject reports whether a candidate's workload looks like this operator.
func (f *finder) runsProject(c *candidate) bool {
	var names, images []string
	for _, o := range workloads(c.set.Objects) {
		names = append(names, o.GetName())
		for _, container := range containers(o) {
			images = append(images, imageName(container))
		}
	}
	if c.place.has(isChart) {
		// We name the release, after which a chart names its workload.
		names = []string{filepath.Base(c.paths[0])}
	}
	named := slices.ContainsFunc(slices.Concat(names, images), f.layout.mentions) || slices.Contains(images, "controller")
	ownImage := slices.ContainsFunc(images, func(image string) bool { return slices.Contains(f.layout.names, image) })
	switch {
	case f.layout.isCode(c.paths[0]):
		return named && c.isWhole() && grantsGroup(c.set.Objects, f.groups())
	case c.place.has(inSidePlace):
		// An example of what the operator manages is often named after it too.
		return ownImage || named && c.isWhole()
	}
	return named || !c.isExpected() && grantsGroup(c.set.Objects, f.groups())
}

// surveyed returns the candidates in side places, or those in all others, less the known ones.
func (f *finder) surveyed(side bool, known []*candidate) []*candidate {
	all := slices.Clone(known)
	wanted := func(path string) bool {
		return f.layout.isSide(path) == side && !f.layout.inOtherProgram(path) &&
			!slices.ContainsFunc(all, func(c *candidate) bool { return slices.Contains(c.paths, path) })
	}
	for _, dir := range f.survey().charts {
		if wanted(dir) {
			all = append(all, f.read(dir))
		}
	}
	var covered []string
	if usual := f.usual(); !side && usual != nil && !slices.ContainsFunc(all, func(c *candidate) bool { return c.name == usual.name }) {
		all = append(all, usual)
		if usual.hasWorkload() {
			covered = usual.paths
		}
	}
	uncovered := func(path string) bool {
		return !slices.ContainsFunc(covered, func(dir string) bool { return within(path, dir) })
	}
	offline := f.Renderer
	offline.Offline = true
	for _, dir := range f.survey().kustomizations {
		if wanted(dir) && uncovered(dir) && !isComponent(dir) {
			all = append(all, f.readWith(offline, f.layout.cluesOf(dir), []string{dir}))
		}
	}
	for _, file := range f.survey().files {
		isRead := slices.ContainsFunc(all, func(c *candidate) bool {
			return (c.err == nil || c.place.has(isKustomization)) && slices.Contains(c.set.Inputs, file.path)
		})
		if file.has(workloadKinds...) && wanted(file.path) && !isRead {
			all = append(all, f.around(file.path))
		}
	}
	return all[len(known):]
}

// isComponent reports whether a kustomization is only for others to use.
func isComponent(dir string) bool {
	data, _ := manifest.ReadFile(filepath.Join(dir, "kustomization.yaml"))
	return slices.Contains(kindsIn(data), "Component")
}

// usualFolders returns config, deploy and manifests as one candidate, or nil if they hold nothing or several installs.
func (f *finder) usualFolders() *candidate {
	var dirs []string
	for _, name := range yamlFolders {
		dir := filepath.Join(f.Renderer.Dir, name)
		if !render.IsChart(dir) && slices.ContainsFunc(f.survey().files, func(file file) bool { return within(file.path, dir) && !f.layout.isSide(file.path) }) {
			dirs = append(dirs, dir)
		}
	}
	if len(dirs) == 0 {
		return nil
	}
	c := f.readWith(f.Renderer, evidence{inUsualPlace}, dirs)
	if c.hasWorkload() && holdsAlternatives(c.set.Objects) {
		return nil
	}
	return c
}

// around returns the install that a file with a workload belongs to: its folder, widened until the workload has a role.
// In a folder of alternatives, it is the file alone.
func (f *finder) around(path string) *candidate {
	best := f.folder(filepath.Dir(path))
	if best == nil || best.err == nil && holdsAlternatives(best.set.Objects) {
		return f.read(path)
	}
	for dir := filepath.Dir(filepath.Dir(path)); best.hasWorkload() && !best.isWhole() && len(dir) > len(f.Renderer.Dir); dir = filepath.Dir(dir) {
		if wider := f.folder(dir); wider != nil && wider.isWhole() && !wider.place.has(inSidePlace) && !holdsAlternatives(wider.set.Objects) {
			return wider
		}
	}
	return best
}

// folder returns a folder of plain files as a candidate, or nil if it holds a chart or a kustomization.
func (f *finder) folder(dir string) *candidate {
	if dir == f.Renderer.Dir {
		return f.topFiles()
	}
	if slices.ContainsFunc(slices.Concat(f.survey().charts, f.survey().kustomizations), func(other string) bool { return within(other, dir) }) {
		return nil
	}
	return f.read(dir)
}

// topFiles leaves out the settings of tools, which also lie in the project's own folder and look like objects.
func (f *finder) topFiles() *candidate {
	kinds := slices.Concat(workloadKinds, rbacKinds, []string{
		"Service", "ConfigMap", "Secret", "Namespace", manifest.CRD.Kind, manifest.MutatingWebhooks.Kind, manifest.ValidatingWebhooks.Kind,
	})
	var paths []string
	for _, file := range f.survey().files {
		if filepath.Dir(file.path) == f.Renderer.Dir && file.has(kinds...) {
			paths = append(paths, file.path)
		}
	}
	return f.readWith(f.Renderer, nil, paths)
}
