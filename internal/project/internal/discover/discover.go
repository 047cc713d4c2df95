// Package discover finds a project's own install among its manifests.
//
// Every chart, kustomization and folder of YAML is a candidate. Each gets evidence from where it lies and from what it holds,
// and the one with the most weight is taken. What it lacks is looked for in the rest of the project.
package discover

import (
	"slices"
	"sync"

	"github.com/operatorhost/operatorhost/internal/project/internal/makefile"
	"github.com/operatorhost/operatorhost/internal/project/internal/render"
)

// NameThem is the advice for when the evidence does not settle it.
const NameThem = "name the manifests with --manifests or WithManifests"

// Input says which project to search.
type Input struct {
	// Name is the operator's.
	Name     string
	Renderer render.Renderer
	Makefile *makefile.File
}

// Choice is one place that manifests were taken from.
type Choice struct{ Place, Evidence string }

// Result is what a project commits. It has no objects if that is nothing.
type Result struct {
	*render.Set
	// IsInstall is false if the objects are only CRDs and roles that lie about.
	IsInstall bool
	Choices   []Choice
	Warnings  []string
	// UnusedRoles names the folders whose roles may or may not be the operator's.
	UnusedRoles string
}

// HasWorkload reports whether the manifests run anything.
func (r *Result) HasWorkload() bool { return len(workloads(r.Objects)) > 0 }

// finder does each costly thing once, and only if it is needed.
type finder struct {
	Input
	layout layout
	survey func() *survey
	// groups are the API groups that the project defines.
	groups func() []string
	usual  func() *candidate
}

// Find returns the project's install.
func Find(in Input) (*Result, error) {
	f := &finder{Input: in, layout: newLayout(in.Renderer.Dir, in.Name)}
	f.survey = sync.OnceValue(func() *survey { return newSurvey(in.Renderer.Dir) })
	f.groups = sync.OnceValue(func() []string {
		return declaredGroups(slices.DeleteFunc(slices.Clone(f.survey().sources), func(path string) bool {
			return f.layout.isSide(path) && !f.layout.isCode(path) || f.layout.inOtherProgram(path)
		}))
	})
	f.usual = sync.OnceValue(f.usualFolders)

	// Each step reads more, and is taken only if the last found no whole install.
	all := f.declared()
	if !slices.ContainsFunc(all, (*candidate).isWhole) || len(in.Renderer.Values) > 0 {
		all = append(all, f.surveyed(false, all)...)
	}
	if !slices.ContainsFunc(all, func(c *candidate) bool { return c.isWhole() && c.isOwn() }) {
		all = append(all, f.surveyed(true, all)...)
	}
	chosen, warnings, err := decide(all, f.layout)
	if err != nil {
		return nil, err
	}
	result := &Result{Set: &render.Set{}, IsInstall: chosen != nil, Warnings: warnings}
	if chosen != nil {
		result.Set, result.Choices = chosen.set, []Choice{{chosen.name, chosen.evidence().String()}}
	}
	return result, f.complete(result)
}
