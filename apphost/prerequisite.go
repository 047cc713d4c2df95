package apphost

import (
	"errors"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/model"
)

// Prerequisite is a chart or manifests that a cluster needs before its operators.
// Both run and deploy install what is missing of it, and leave what is there as it is.
type Prerequisite struct{ *declaration }

// HelmChart names a chart and its values. Paths are relative to the AppHost's folder.
type HelmChart struct {
	// Chart is a folder, an archive, an oci:// address, or a name in Repository.
	Chart, Repository, Version string
	// Namespace defaults to the release's name.
	Namespace  string
	ValueFiles []string
	// Set holds key=value as for "helm --set". SetString takes each value as text, and may hold placeholders.
	Set, SetString []string
}

// AddHelmChart declares a release that env needs, under the given name.
func (a *App) AddHelmChart(name string, env *environments.Environment, chart HelmChart) *Prerequisite {
	environment, err := a.environmentName(env)
	d := a.declare(model.Resource{Name: name, Kind: model.HelmChart, Environment: environment, Chart: model.Chart{
		Ref: chart.Chart, Repository: chart.Repository, Version: chart.Version, Namespace: chart.Namespace,
		Values: chart.Set, StringValues: chart.SetString, ValueFiles: chart.ValueFiles,
	}})
	d.note(err)
	if chart.Chart == "" {
		d.note(errors.New("HelmChart.Chart is empty"))
	}
	return &Prerequisite{d}
}

// AddManifests declares objects that env needs, from files, folders or
// kustomizations relative to the AppHost's folder. They may hold placeholders.
func (a *App) AddManifests(name string, env *environments.Environment, paths ...string) *Prerequisite {
	environment, err := a.environmentName(env)
	d := a.declare(model.Resource{Name: name, Kind: model.Manifests, Environment: environment, Paths: paths})
	d.note(err)
	if len(paths) == 0 {
		d.note(errors.New("it has no paths"))
	}
	return &Prerequisite{d}
}

// RunOnly keeps deploy from installing it.
func (p *Prerequisite) RunOnly() *Prerequisite {
	p.spec.RunOnly = true
	return p
}

// WaitFor installs it only once the others are ready. Prerequisites of one environment already go in the order of their declaration.
func (p *Prerequisite) WaitFor(others ...Dependency) *Prerequisite {
	p.note(p.app.addWaits(&p.spec.Wiring, false, others))
	return p
}
