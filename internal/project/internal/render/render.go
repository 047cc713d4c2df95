// Package render gives the objects of a file, a folder, a kustomization or a chart.
package render

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

// Renderer says how a project's manifests are read.
type Renderer struct {
	// Dir is the project's folder, to which the paths in messages are relative.
	Dir string
	// Generated files take the place of those on disk, by absolute path.
	Generated map[string][]byte
	// Release, Namespace and Values are for charts.
	Release, Namespace string
	Values             map[string]any
	// Repeatable takes out of a chart's objects what differs with every render.
	Repeatable bool
	// Offline refuses a kustomization that would download something.
	Offline bool
	// Unrestricted lets a kustomization list files outside its folder.
	Unrestricted bool
}

// Set is what was read.
type Set struct {
	Objects []*manifest.Object
	// Inputs are the files and folders that were read.
	Inputs []string
	// Charts are the folders of those that were rendered.
	Charts []string
	// Skipped are the files of a folder that hold no objects.
	Skipped []string
	Random  Random
}

// Append adds all of another set.
func (s *Set) Append(more *Set) {
	s.Objects = append(s.Objects, more.Objects...)
	s.Inputs = append(s.Inputs, more.Inputs...)
	s.Charts = append(s.Charts, more.Charts...)
	s.Skipped = append(s.Skipped, more.Skipped...)
	s.Random.Removed = append(s.Random.Removed, more.Random.Removed...)
	s.Random.Secrets = append(s.Random.Secrets, more.Random.Secrets...)
	s.Random.Fields = append(s.Random.Fields, more.Random.Fields...)
}

// Read reads the paths in order. After an error, the set has what was read until then.
func (r Renderer) Read(paths ...string) (*Set, error) {
	g := &reading{Renderer: r, Set: &Set{}, visited: map[string]bool{}}
	for _, path := range paths {
		if err := g.path(path); err != nil {
			return g.Set, err
		}
	}
	return g.Set, nil
}

// ReadLoosely is Read for files that nobody named, which may hold no objects.
func (r Renderer) ReadLoosely(paths ...string) (*Set, error) {
	g := &reading{Renderer: r, Set: &Set{}, visited: map[string]bool{}}
	for _, path := range paths {
		if err := g.path(path); err != nil && !errors.Is(err, manifest.ErrNotObject) {
			return g.Set, err
		}
	}
	return g.Set, nil
}

// Relative returns a path as messages show it.
func (r Renderer) Relative(path string) string {
	if rel, err := filepath.Rel(r.Dir, path); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel)
	}
	return path
}

// Place is Relative for a kustomization or a chart, which goes by its file if it is the project's own folder.
func (r Renderer) Place(path string) string {
	switch {
	case path == r.Dir && IsKustomization(path):
		return "kustomization.yaml"
	case path == r.Dir && IsChart(path):
		return "Chart.yaml"
	}
	return r.Relative(path)
}

// reading is one call of Read.
type reading struct {
	Renderer
	*Set
	// visited has the folders by their real paths, which ends a loop of links.
	visited map[string]bool
}

func (g *reading) path(path string) error {
	switch {
	case IsFile(path) && isKustomizationFile(path):
		return g.kustomization(filepath.Dir(path))
	case IsFile(path):
		return g.file(path)
	case IsKustomization(path):
		return g.kustomization(path)
	case IsChart(path):
		return g.chart(path)
	}
	return g.folder(path)
}

func (g *reading) folder(dir string) error {
	resolved, _ := filepath.EvalSymlinks(dir)
	entries, err := os.ReadDir(dir)
	if err != nil || g.visited[resolved] {
		return err
	}
	g.visited[resolved] = true
	g.Inputs = append(g.Inputs, dir)
	isDir := map[string]bool{}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		isDir[path] = IsDir(path)
	}
	for path := range g.Generated {
		if filepath.Dir(path) == dir {
			isDir[path] = false
		}
	}
	for _, path := range slices.Sorted(maps.Keys(isDir)) {
		var err error
		switch {
		case isDir[path] && !IsIgnored(path) && !slices.Contains([]string{"test", "samples", "examples"}, filepath.Base(path)):
			err = g.path(path)
		case !isDir[path] && IsManifestFile(path):
			err = g.fileInFolder(path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// fileInFolder passes over a settings file. One that mixes settings with objects is a mistake.
func (g *reading) fileInFolder(path string) error {
	before := len(g.Objects)
	err := g.file(path)
	if errors.Is(err, manifest.ErrNotObject) && len(g.Objects) == before {
		g.Skipped = append(g.Skipped, err.Error())
		return nil
	}
	return err
}

func (g *reading) file(path string) error {
	data, err := g.text(path)
	if err != nil {
		return err
	}
	objects, err := manifest.Parse(data, g.Relative(path))
	g.Objects = append(g.Objects, objects...)
	return err
}

// text returns a file as generation would leave it, and records it as an input.
func (g *reading) text(path string) ([]byte, error) {
	g.Inputs = append(g.Inputs, path)
	if data, generated := g.Generated[path]; generated {
		return data, nil
	}
	return manifest.ReadFile(path)
}
