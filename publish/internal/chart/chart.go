// Package chart turns a bundle into a Helm chart.
//
// Every object starts as a template that renders to itself. Each feature then
// declares its values, with what the manifests say as the defaults, and puts
// references to them in place of the fields that they control.
package chart

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/operatorhost/operatorhost/internal/imagename"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

const (
	// FormatAnnotation marks a Chart.yaml as ours and versions its values keys and selectors.
	FormatAnnotation = "operatorhost.dev/chart-format"
	// Format is the version that this release writes.
	Format = "1"

	defaultVersion = "0.1.0"
	// maxFile is the size at which Helm refuses a chart's file.
	maxFile = 5 << 20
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

// builder runs the features. Each needs only some of its parts.
type builder struct {
	*Chart
	helpers
	*chartValues
	*templateSet
	settings  model.Helm
	bundle    *bundle.Bundle
	workloads []*workload
	ports     map[*workload]*ports
	notes     []string
	// issued are the Secrets that the chart can generate, by issued.id.
	issued map[string]*issued
}

// Build makes the chart, which the settings must name. The same bundle always gives the same bytes.
func Build(settings model.Helm, from *bundle.Bundle) (*Chart, error) {
	from = from.WithConfiguration()
	items, warnings, err := from.Items(yamlgen.ReleaseNamespace)
	if err != nil {
		return nil, err
	}
	b := &builder{
		Chart:   &Chart{Files: map[string][]byte{}, Withheld: Values{}, Warnings: warnings, generated: Values{}, unmonitored: Values{}},
		helpers: helpers{name: settings.ChartName}, chartValues: &chartValues{namespace: from.Namespace},
		templateSet: &templateSet{fileNames: bundle.FileNames{}, byName: map[identity]*template{}},
		settings:    settings, bundle: from, issued: map[string]*issued{}, ports: map[*workload]*ports{},
	}
	for _, item := range items {
		b.fileNames[item.File] = 1
		b.keep(newTemplate(item))
	}
	used := parameters{b, map[*bundle.Item][]*Parameter{}}
	if err := cmp.Or(from.Wire(items, yamlgen.ReleaseNamespace, used), used.checkNames()); err != nil {
		return nil, err
	}
	b.runFeatures(used)
	if err := b.write(); err != nil {
		return nil, err
	}
	return b.Chart, nil
}

// runFeatures keeps to an order, since a feature cannot read a field that an earlier one has made a template.
func (b *builder) runFeatures(used parameters) {
	webhooks := findOwnWebhooks(b.templates, b.namespace)
	jobs, warnings := renewableJobs(b.templates)
	b.Warnings = append(b.Warnings, warnings...)
	each(b.bundle.Workloads(), b.pods)
	for _, w := range webhooks {
		if warning := w.unblock(b.chartValues, b.workloadOf(w.in.Owners[0]).podLabels); warning != "" {
			b.Warnings = append(b.Warnings, warning)
		}
	}
	b.secrets()
	used.declareAll()
	each(b.bundle.Workloads(), b.checksum)
	b.othersFields()
	each(b.bundle.Operators, b.certificates)
	each(b.bundle.Operators, b.watch)
	b.programs()
	b.accounts()
	b.rbac()
	each(b.bundle.Operators, b.network)
	each(b.bundle.Operators, b.disruptionBudget)
	for _, w := range b.workloads {
		b.ports[w].moveInOthers(b.templates)
	}
	custom := &customObjects{helpers: b.helpers, chartValues: b.chartValues, chart: b.Chart, blocking: webhooks}
	custom.declareAll(b.templates)
	b.notes = append(b.notes, custom.notes...)
	b.prefixes()
	b.Files["templates/_labels.tpl"] = addLabels(b.helpers, b.templateSet, b.bundle.Workloads())
	b.crds()
	for _, w := range b.workloads {
		if jobs[w.t] {
			nameAfterPod(w)
		}
	}
	b.declare(path{"extraObjects"}, list{}, anObjectList, "Further objects, which are installed as they are written here.")
}

func each[T any](all []T, feature func(T)) {
	for _, one := range all {
		feature(one)
	}
}

func (b *builder) write() error {
	if err := b.values.checkDefaults(nil); err != nil {
		return err
	}
	for _, t := range b.templates {
		text := t.text(b.helpers)
		if len(text) > maxFile {
			return fmt.Errorf("%s: %s %s is larger than the 5 MiB that Helm allows a file, and than a cluster stores: make it smaller", t.Source, t.GetKind(), t.name)
		}
		b.Files[t.path()] = text
	}
	own, err := readExtras(b.bundle.Operators, &b.values)
	if err != nil {
		return err
	}
	if b.Files[defaultsPath], err = b.seal(own.defaults); err != nil {
		return err
	}
	schema, err := b.values.schemaFile()
	if err != nil {
		return err
	}
	b.Files["Chart.yaml"] = yamlgen.Plain(b.metadata())
	b.Files["values.yaml"] = yamlgen.Plain(b.values.fields())
	b.Files["values.schema.json"] = schema
	b.Files["README.md"] = b.readme(own.readme)
	b.Files["templates/_helpers.tpl"] = []byte(b.named(strings.Replace(generalHelpers, "DIGEST", b.values.digest(), 1)))
	b.Files["templates/_pods.tpl"] = []byte(b.named(podHelpers))
	b.Files["templates/extra-objects.yaml"] = []byte(b.named(extraObjects))
	b.Files["templates/NOTES.txt"] = b.notesFile()
	b.Files[".helmignore"] = []byte(".apphost-output\n.DS_Store\n.git/\n")
	if len(b.issued) > 0 {
		b.Files["templates/_certificates.tpl"] = b.certificateHelpers()
	}
	return own.addTo(b.Files)
}

func (b *builder) version() string { return cmp.Or(b.settings.ChartVersion, defaultVersion) }

func (b *builder) description() string {
	var names []string
	for _, op := range b.bundle.Operators {
		names = append(names, op.Name)
	}
	return cmp.Or(b.settings.Description, catalogOf(b.bundle).Description, "Installs "+strings.Join(names, ", "))
}

func (b *builder) metadata() yamlgen.Fields {
	fields := yamlgen.Fields{
		{Key: "apiVersion", Value: "v2"},
		{Key: "name", Value: b.name},
		{Key: "description", Value: b.description()},
		{Key: "type", Value: "application"},
		{Key: "version", Value: b.version()},
	}
	tag := imagename.Split(b.bundle.Operators[0].Container().Image).Tag
	if appVersion := cmp.Or(b.settings.AppVersion, tag); appVersion != "" {
		fields = append(fields, yamlgen.Field{Key: "appVersion", Value: appVersion})
	}
	catalog := catalogOf(b.bundle)
	fields = append(fields, catalog.fields()...)
	fields = append(fields, yamlgen.Field{Key: "annotations", Value: catalog.annotations(b.version())})
	if b.hasCRDs() {
		fields = append(fields, yamlgen.Field{Key: "dependencies", Value: []any{
			map[string]any{"name": crdChart, "version": b.version(), "condition": crdChart + ".enabled"},
		}})
	}
	return fields
}
