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
	settings model.Helm
	bundle   *bundle.Bundle
	notes    []string
	// issued are the Secrets that the chart can generate, by issued.id.
	issued map[string]*issued
}

// Build makes the chart, which the settings must name. The same bundle always gives the same bytes.
func Build(settings model.Helm, from *bundle.Bundle) (*Chart, error) {
	items, warnings, err := from.Items(yamlgen.ReleaseNamespace)
	if err != nil {
		return nil, err
	}
	b := &builder{
		Chart:   &Chart{Files: map[string][]byte{}, Withheld: Values{}, Warnings: warnings, generated: Values{}, unmonitored: Values{}},
		helpers: helpers{name: settings.ChartName}, chartValues: &chartValues{namespace: from.Namespace},
		templateSet: &templateSet{fileNames: bundle.FileNames{}, byName: map[identity]*template{}},
		settings:    settings, bundle: from, issued: map[string]*issued{},
	}
	for _, item := range items {
		b.fileNames[item.File] = 1
		b.keep(newTemplate(item))
	}
	used := parameters{b, map[*bundle.Item][]*Parameter{}}
	if err := cmp.Or(from.Wire(items, yamlgen.ReleaseNamespace, used), used.checkNames()); err != nil {
		return nil, err
	}
	// Order matters: a feature cannot read a field that an earlier one has made a template.
	for _, feature := range []func(){
		b.all(b.workload), b.secrets, used.declareAll, b.all(b.checksum), b.othersFields, b.each(b.certificates), b.each(b.watch), b.programs,
		b.accounts, b.rbac, b.each(b.network), b.each(b.disruptionBudget), b.prefixes, b.labels, b.crds, b.jobs,
	} {
		feature()
	}
	if err := b.write(); err != nil {
		return nil, err
	}
	return b.Chart, nil
}

// each runs a feature for every operator.
func (b *builder) each(feature func(*bundle.Operator)) func() {
	return func() {
		for _, op := range b.bundle.Operators {
			feature(op)
		}
	}
}

// all runs a feature for every operator and program.
func (b *builder) all(feature func(*bundle.Operator)) func() {
	return func() {
		for _, op := range b.bundle.Workloads() {
			feature(op)
		}
	}
}

func (b *builder) write() error {
	if err := b.values.checkDefaults(nil); err != nil {
		return err
	}
	for _, t := range b.templates {
		text := t.text()
		if len(text) > maxFile {
			return fmt.Errorf("%s: %s %s is larger than the 5 MiB that Helm allows a file, and than a cluster stores: make it smaller", t.Source, t.GetKind(), t.name)
		}
		b.Files[t.path()] = text
	}
	schema, err := b.values.schemaFile()
	if err != nil {
		return err
	}
	b.Files["Chart.yaml"] = yamlgen.Plain(b.metadata())
	b.Files["values.yaml"] = yamlgen.Plain(b.values.fields())
	b.Files["values.schema.json"] = schema
	b.Files["README.md"] = b.readme()
	b.Files["templates/_helpers.tpl"] = []byte(b.named(generalHelpers))
	b.Files["templates/NOTES.txt"] = b.notesFile()
	b.Files[".helmignore"] = []byte(".apphost-output\n.DS_Store\n.git/\n")
	if len(b.issued) > 0 {
		b.Files["templates/_certificates.tpl"] = b.certificateHelpers()
	}
	return nil
}

func (b *builder) version() string { return cmp.Or(b.settings.ChartVersion, defaultVersion) }

func (b *builder) description() string {
	var names []string
	for _, op := range b.bundle.Operators {
		names = append(names, op.Name)
	}
	return cmp.Or(b.settings.Description, "Installs "+strings.Join(names, ", "))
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
	fields = append(fields, yamlgen.Field{Key: "annotations", Value: map[string]any{FormatAnnotation: Format}})
	if b.hasCRDs() {
		fields = append(fields, yamlgen.Field{Key: "dependencies", Value: []any{
			map[string]any{"name": crdChart, "version": b.version(), "condition": crdChart + ".enabled"},
		}})
	}
	return fields
}
