package apphost

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/store"
)

// resolve checks the declaration and returns it as a command needs it.
func (a *App) resolve() (*model.App, error) {
	if err := a.check(); err != nil {
		return nil, err
	}
	dir, err := a.folder()
	if err != nil {
		return nil, err
	}
	app := &model.App{ID: a.id(dir), Dir: dir}
	var missing []error
	for _, o := range a.operators {
		spec := o.spec
		spec.Source.Dir = model.Abs(dir, spec.Source.Dir)
		spec.Source.Manifests = nil
		for _, path := range o.spec.Source.Manifests {
			spec.Source.Manifests = append(spec.Source.Manifests, model.Abs(spec.Source.Dir, path))
		}
		spec.Source.ChartValueFiles = nil
		for _, path := range o.spec.Source.ChartValueFiles {
			spec.Source.ChartValueFiles = append(spec.Source.ChartValueFiles, model.Abs(spec.Source.Dir, path))
		}
		if info, err := os.Stat(spec.Source.Dir); err != nil || !info.IsDir() {
			missing = append(missing, o.site.Errorf("operator %q: there is no folder %s", spec.Name, spec.Source.Dir))
		}
		app.Operators = append(app.Operators, &spec)
	}
	for _, d := range a.resources {
		r, err := d.resolve(dir)
		app.Resources, missing = append(app.Resources, r), append(missing, err)
	}
	if err := errors.Join(missing...); err != nil {
		return nil, err
	}
	if app.StateDir, err = store.OpenState(model.Abs(dir, cmp.Or(a.stateDir, "."))); err != nil {
		return nil, err
	}
	for _, o := range app.Operators {
		o.Source.CacheDir = filepath.Join(app.StateDir, "operators", o.Name)
	}
	for _, r := range app.Resources {
		r.CacheDir = filepath.Join(app.StateDir, "resources", r.Name)
	}
	for _, image := range a.images {
		spec, err := image.resolve(dir, app.StateDir)
		if err != nil {
			return nil, err
		}
		app.Images = append(app.Images, spec)
	}
	declared := a.declared()
	app.Environments, app.Parameters = declared.Environments, declared.Parameters
	app.Owner = owner(app.Operators)
	return app, nil
}

// owner is a stored format: objects in clusters are labelled with it.
func owner(operators []*model.Operator) string {
	var lines []string
	for _, o := range operators {
		lines = append(lines, o.Name+" "+gobuild.ModulePath(o.Source.Dir))
	}
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return hex.EncodeToString(sum[:8])
}

// resolve makes a resource's paths absolute.
func (d *declaration) resolve(dir string) (*model.Resource, error) {
	r := d.spec
	var errs []error
	existing := func(path string) string {
		path = model.Abs(dir, path)
		if _, err := os.Stat(path); err != nil {
			errs = append(errs, d.site.Errorf("resource %q: %w", r.Name, err))
		}
		return path
	}
	r.Dir, r.Paths, r.Chart.ValueFiles = existing(r.Dir), nil, nil
	for _, path := range d.spec.Paths {
		r.Paths = append(r.Paths, existing(path))
	}
	for _, path := range d.spec.Chart.ValueFiles {
		r.Chart.ValueFiles = append(r.Chart.ValueFiles, existing(path))
	}
	if r.Kind == model.HelmChart && r.Chart.Repository == "" && !strings.Contains(r.Chart.Ref, "://") {
		r.Chart.Ref = existing(r.Chart.Ref)
	}
	if strings.ContainsAny(r.Command, `/\`) {
		r.Command = existing(r.Command)
	}
	return &r, errors.Join(errs...)
}
