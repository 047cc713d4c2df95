// Package chart turns a bundle into a Helm chart.
//
// Every object starts as a template that renders to itself. Each feature then
// declares its values, with what the manifests say as the defaults, and puts
// references to them in place of the fields that they control.
package chart

import (
	"cmp"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

const (
	// FormatAnnotation marks a Chart.yaml as ours and versions its values keys and selectors.
	FormatAnnotation = "operatorhost.dev/chart-format"
	// Format is the version that this release writes.
	Format = "1"
)

// Chart is a chart in memory.
type Chart struct {
	// Files are by slash-separated path.
	Files map[string][]byte
	// Withheld are the values that Files leave empty because they are secret.
	Withheld Values
	Warnings []string
	// Parameters are sorted by name.
	Parameters []*Parameter

	generated, unmonitored Values
	configurationHooks     []path
}

// GeneratedCertificates returns the values that switch every operator that would
// use cert-manager to generated certificates, or nil if none would.
func (c *Chart) GeneratedCertificates() map[string]any { return c.generated.clone() }

// NoServiceMonitors returns the values that switch off the manifests' own
// ServiceMonitors, for a cluster without that kind, or nil if there are none.
func (c *Chart) NoServiceMonitors() map[string]any { return c.unmonitored.clone() }

// draft is a chart that is being made. The features change it in turn.
type draft struct {
	*Chart
	helpers
	*chartValues
	*templateSet
	notes notes
}

// Build makes the chart, which the settings must name. The same bundle always gives the same bytes.
func Build(settings model.Helm, from *bundle.Bundle) (*Chart, error) {
	from = from.WithConfiguration()
	items, warnings, err := from.Items(yamlgen.ReleaseNamespace)
	if err != nil {
		return nil, err
	}
	d := &draft{
		Chart:       &Chart{Files: map[string][]byte{}, Withheld: Values{}, Warnings: warnings, generated: Values{}, unmonitored: Values{}},
		helpers:     helpers{name: settings.ChartName},
		chartValues: &chartValues{namespace: from.Namespace},
		templateSet: &templateSet{fileNames: bundle.FileNames{}, byName: map[identity]*template{}},
	}
	for _, item := range items {
		d.fileNames[item.File] = 1
		d.keep(newTemplate(item))
	}
	lacks := bundle.FindLacks(items)
	used := parameters{draft: d, owner: from.Operators[0], holds: map[*bundle.Item][]*Parameter{}}
	if err := cmp.Or(from.Wire(items, yamlgen.ReleaseNamespace, used), used.checkNames()); err != nil {
		return nil, err
	}
	h := heading{settings: settings, bundle: from}
	addFeatures(d, h, used)
	added := func(c bundle.Config) bool { return d.find(c.Kind, yamlgen.ReleaseNamespace, c.Name) != nil }
	d.Warnings = append(d.Warnings, lacks.Warnings(added)...)
	if err := write(d, h); err != nil {
		return nil, err
	}
	return d.Chart, nil
}

// addFeatures keeps to an order, since a feature cannot read a field that an earlier one has made a template.
func addFeatures(d *draft, h heading, used parameters) {
	from := h.bundle
	webhooks := findOwnWebhooks(d.templates, d.namespace)
	jobs, warnings := renewableJobs(d.templates)
	d.Warnings = append(d.Warnings, warnings...)

	var all workloads
	for _, op := range from.Workloads() {
		all = append(all, declarePods(d, op, from.Operators)...)
	}
	for _, w := range webhooks {
		if warning := w.unblock(d.chartValues, all.of(w.in.Owners[0]).podLabels); warning != "" {
			d.Warnings = append(d.Warnings, warning)
		}
	}
	withholdSecrets(d)
	used.declareAll()
	for _, op := range from.Workloads() {
		addChecksum(all.of(op), d.templates)
	}
	dropOthersFields(d.templates)

	certs := &certificates{draft: d, issued: map[string]*issued{}}
	for _, op := range from.Operators {
		certs.declareChoice(all.of(op))
	}
	certs.writeHelpers()
	cluster := clusterResources(from.Operators)
	for _, op := range from.Operators {
		declareWatch(d, all.of(op), cluster)
	}
	for _, program := range from.Programs {
		declareEnv(all.of(program))
		if !program.Task {
			declareDisruptionBudget(d, all.of(program))
		}
	}
	declareAccounts(d)
	declareRBAC(d.chartValues, d.templates)
	for _, op := range from.Operators {
		declareNetwork(d, all.of(op))
	}
	for _, op := range from.Operators {
		declareDisruptionBudget(d, all.of(op))
	}
	for _, w := range all {
		w.ports.moveInOthers(d.templates)
	}

	custom := &customObjects{draft: d, blocking: webhooks}
	custom.declareAll(d.templates)
	declarePrefixes(d, all)
	d.Files["templates/_labels.tpl"] = addLabels(d.helpers, d.templateSet, from.Workloads())
	addCRDChart(d, h.version())
	for _, w := range all {
		if jobs[w.t] {
			nameAfterPod(w)
		}
	}
	d.declare(path{"extraObjects"}, list{}, anObjectList, "Further objects, which are installed as they are written here.")
}
