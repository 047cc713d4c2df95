package project

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/helm/helmmark"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
)

// ReadManifests returns the objects in a file, a folder, a kustomization or a
// chart as they stand, and the files that they were read from.
func ReadManifests(path, name string) (objects []*manifest.Object, inputs []string, err error) {
	r := &reader{spec: model.Source{Name: name, Dir: filepath.Dir(path), Manifests: []string{path}}}
	err = r.readNamed()
	return r.objects, r.inputs, err
}

func (r *reader) readPath(path string) error {
	switch {
	case isFile(path) && strings.EqualFold(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), "kustomization"):
		return r.readKustomization(filepath.Dir(path))
	case isFile(path):
		return r.readFile(path)
	case isKustomization(path):
		return r.readKustomization(path)
	case isFile(filepath.Join(path, "Chart.yaml")):
		return r.readChart(path)
	}
	return r.readFolder(path)
}

func (r *reader) readFolder(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	r.inputs = append(r.inputs, dir)
	paths := map[string]bool{}
	for _, entry := range entries {
		paths[filepath.Join(dir, entry.Name())] = entry.IsDir()
	}
	for path := range r.generated.Files {
		if filepath.Dir(path) == dir {
			paths[path] = false
		}
	}
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		var err error
		switch isDir := paths[path]; {
		case isDir && !holdsNoManifests(path) && filepath.Base(path) != "examples":
			err = r.readPath(path)
		case !isDir && isManifestFile(path):
			before := len(r.objects)
			// A folder may also hold settings files. One that mixes them with objects is a mistake.
			if err = r.readFile(path); errors.Is(err, manifest.ErrNotObject) && len(r.objects) == before {
				r.warnf("%v; the file is left out", err)
				err = nil
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readFile(path string) error {
	data, err := r.text(path)
	if err != nil {
		return err
	}
	objects, err := manifest.Parse(data, r.relative(path))
	r.objects = append(r.objects, objects...)
	return err
}

// text returns a file as generation would leave it, and records it as an input.
func (r *reader) text(path string) ([]byte, error) {
	r.inputs = append(r.inputs, path)
	if data, generated := r.generated.Files[path]; generated {
		return data, nil
	}
	return manifest.ReadFile(path)
}

func (r *reader) relative(path string) string {
	if rel, err := filepath.Rel(r.spec.Dir, path); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel)
	}
	return path
}

func (r *reader) readChart(dir string) error {
	files, err := helm.RenderProject(dir, r.spec.Name, defaultNamespace(r.spec.Name))
	if err != nil {
		return err
	}
	r.inputs = append(r.inputs, dir, filepath.Join(dir, "values.yaml"))
	for _, file := range files {
		path := filepath.Join(dir, file.Name)
		r.inputs = append(r.inputs, path)
		objects, err := manifest.Parse(file.Text, r.relative(path))
		if err != nil {
			return err
		}
		r.objects = append(r.objects, slices.DeleteFunc(objects, func(o *manifest.Object) bool {
			return helmmark.IsTest(o)
		})...)
	}
	return nil
}

// readStrayCRDs is the last resort, for a project that keeps only CRDs, in a place of its own.
func (r *reader) readStrayCRDs() error {
	for _, path := range filesContaining(r.spec.Dir, manifest.CRD.Kind) {
		before := len(r.objects)
		if err := r.readFile(path); err != nil && !errors.Is(err, manifest.ErrNotObject) {
			return err
		}
		r.objects = append(r.objects[:before], manifest.Select(r.objects[before:], manifest.CRD)...)
		if len(r.objects) > before {
			r.warnf("the project has no manifests in a usual place, so its CRDs are taken from %s; to choose, %s", r.relative(path), nameManifests)
		}
	}
	return nil
}

// warnUnlistedCRDs catches a kind that was generated and never added to the kustomization.
func (r *reader) warnUnlistedCRDs() {
	bases := filepath.Join(r.spec.Dir, "config", "crd", "bases")
	if !slices.ContainsFunc(r.inputs, func(input string) bool { return filepath.Dir(input) == bases }) {
		return
	}
	files := filesContaining(bases, manifest.CRD.Kind)
	for path := range r.generated.Files {
		if filepath.Dir(path) == bases {
			files = append(files, path)
		}
	}
	slices.Sort(files)
	for _, path := range slices.Compact(files) {
		if !slices.Contains(r.inputs, path) {
			r.warnf("%s is left out, since no kustomization lists it: add it to config/crd/kustomization.yaml", r.relative(path))
		}
	}
}
