package discover

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/operatorhost/operatorhost/internal/project/internal/render"
)

var (
	// yamlFolders are read as one install, unless they hold several.
	yamlFolders  = []string{"config", "deploy", "manifests"}
	chartFolders = []string{"chart", "charts", "helm", "helm-chart", "helm-charts"}
	// testFolders give no CRDs or roles to another install.
	testFolders = []string{"test", "tests", "e2e", "integration", "benchmark", "benchmarks", "third_party", "external"}
	// codeFolders hold what the operator itself creates, which may well have its name.
	codeFolders = []string{"pkg", "internal", "controllers", "bindata", "assets"}
	sideFolders = []string{
		"ci", "hack", "scripts", "tools",
		"example", "examples", "sample", "samples", "demo", "demos", "doc", "docs", "site", "website", "dev", "debug", "local", "releases",
	}
)

// layout judges places and names in one project.
type layout struct {
	dir string
	// names are the operator's and its module's.
	names []string
}

func newLayout(dir, name string) layout {
	l := layout{dir: dir, names: []string{name}}
	data, _ := os.ReadFile(filepath.Join(dir, "go.mod"))
	if prefix, _, _ := module.SplitPathVersion(modfile.ModulePath(data)); prefix != "" {
		l.names = append(l.names, strings.ToLower(path.Base(prefix)))
	}
	return l
}

func (l layout) segments(path string) []string {
	rel, _ := filepath.Rel(l.dir, path)
	return strings.Split(filepath.ToSlash(rel), "/")
}

func (l layout) defaultKustomization() string { return filepath.Join(l.dir, "config", "default") }

func (l layout) isUnder(path string, folders []string) bool {
	return slices.ContainsFunc(l.segments(path), func(name string) bool { return slices.Contains(folders, strings.ToLower(name)) })
}

func (l layout) isTest(path string) bool { return l.isUnder(path, testFolders) }

func (l layout) isCode(path string) bool { return slices.Contains(codeFolders, l.segments(path)[0]) }

func (l layout) isSide(path string) bool {
	return l.isTest(path) || l.isCode(path) || l.isUnder(path, sideFolders)
}

func (l layout) isUsual(path string) bool {
	top := l.segments(path)[0]
	if render.IsChart(path) && (slices.Contains(chartFolders, top) || path == filepath.Join(l.dir, "dist", "chart")) {
		return true
	}
	return top == "." || slices.Contains(yamlFolders, top)
}

// inOtherProgram reports whether path belongs to a nested module that is a program of its own.
func (l layout) inOtherProgram(path string) bool {
	for dir := path; within(dir, l.dir) && dir != l.dir; dir = filepath.Dir(dir) {
		has := func(name string) bool { return render.IsFile(filepath.Join(dir, name)) }
		if has("go.mod") && (has("Dockerfile") || has("PROJECT") || has("main.go") || render.IsDir(filepath.Join(dir, "cmd"))) {
			return true
		}
	}
	return false
}

// mentions reports whether the project's name is among the dash-separated words of text.
func (l layout) mentions(text string) bool {
	return slices.ContainsFunc(l.names, func(name string) bool { return strings.Contains("-"+strings.ToLower(text)+"-", "-"+name+"-") })
}

// cluesOf returns what a path's place says.
func (l layout) cluesOf(path string) (e evidence) {
	switch {
	case l.isSide(path):
		e = append(e, inSidePlace)
	case path == l.defaultKustomization() && render.IsKustomization(path):
		return evidence{scaffoldDefault, inUsualPlace, isKustomization}
	case l.isUsual(path):
		e = append(e, inUsualPlace)
	}
	switch {
	case render.IsKustomization(path):
		e = append(e, isKustomization)
	case render.IsChart(path):
		e = append(e, isChart)
	}
	if base := filepath.Base(path); path != l.dir && (base == "default" || slices.Contains(l.names, base)) {
		e = append(e, namedAsDefault)
	}
	return e
}
