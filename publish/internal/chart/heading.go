package chart

import (
	"cmp"
	"strings"

	"github.com/operatorhost/operatorhost/internal/imagename"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

const defaultVersion = "0.1.0"

// heading is what a chart says of itself.
type heading struct {
	settings model.Helm
	bundle   *bundle.Bundle
}

func (h heading) version() string { return cmp.Or(h.settings.ChartVersion, defaultVersion) }

func (h heading) description() string {
	var names []string
	for _, op := range h.bundle.Operators {
		names = append(names, op.Name)
	}
	return cmp.Or(h.settings.Description, catalogOf(h.bundle).Description, "Installs "+strings.Join(names, ", "))
}

// chartFile returns the fields of Chart.yaml.
func (h heading) chartFile(withCRDs bool) yamlgen.Fields {
	fields := yamlgen.Fields{
		{Key: "apiVersion", Value: "v2"},
		{Key: "name", Value: h.settings.ChartName},
		{Key: "description", Value: h.description()},
		{Key: "type", Value: "application"},
		{Key: "version", Value: h.version()},
	}
	tag := imagename.Split(h.bundle.Operators[0].Container().Image).Tag
	if appVersion := cmp.Or(h.settings.AppVersion, tag); appVersion != "" {
		fields = append(fields, yamlgen.Field{Key: "appVersion", Value: appVersion})
	}
	catalog := catalogOf(h.bundle)
	fields = append(fields, catalog.fields()...)
	fields = append(fields, yamlgen.Field{Key: "annotations", Value: catalog.annotations(h.version())})
	if withCRDs {
		fields = append(fields, yamlgen.Field{Key: "dependencies", Value: []any{
			map[string]any{"name": crdChart, "version": h.version(), "condition": crdChart + ".enabled"},
		}})
	}
	return fields
}
