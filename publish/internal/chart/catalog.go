package chart

import (
	"cmp"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/about"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

// catalog is what Chart.yaml tells Artifact Hub and "helm show". It adds nothing unless an operator has metadata.
type catalog struct {
	model.Metadata
	operators []*bundle.Operator
}

func catalogOf(from *bundle.Bundle) (c catalog) {
	for _, op := range from.Operators {
		if op.Metadata != nil {
			c = catalog{about.Merge(c.Metadata, *op.Metadata), from.Operators}
		}
	}
	return c
}

func (c catalog) fields() yamlgen.Fields {
	var maintainers []any
	for _, m := range about.Maintainers(c.Metadata) {
		maintainers = append(maintainers, filled(yamlgen.Fields{{Key: "name", Value: m.Name}, {Key: "email", Value: m.Email}}))
	}
	kubeVersion := ""
	if c.MinKubeVersion != "" {
		// Without -0, the range leaves out versions such as 1.33.1-gke.100.
		kubeVersion = ">=" + about.KubeVersion(c.MinKubeVersion) + "-0"
	}
	return filled(yamlgen.Fields{
		{Key: "kubeVersion", Value: kubeVersion},
		{Key: "home", Value: c.Home},
		{Key: "sources", Value: asList(c.Sources)},
		{Key: "keywords", Value: asList(c.Keywords)},
		{Key: "maintainers", Value: maintainers},
		{Key: "icon", Value: c.Icon},
	})
}

// annotations returns Artifact Hub's along with the chart's own.
func (c catalog) annotations(version string) map[string]any {
	all := map[string]any{FormatAnnotation: Format}
	if c.operators == nil {
		return all
	}
	var crds, examples []any
	for _, op := range c.operators {
		kinds := slices.DeleteFunc(about.Kinds(op.Objects), func(k about.Kind) bool { return !k.Served })
		for _, k := range kinds {
			crds = append(crds, map[string]any{
				"kind": k.Kind, "version": k.Version, "name": k.CRD, "displayName": k.Kind, "description": cmp.Or(k.Description, k.Kind),
			})
		}
		examples = append(examples, asList(about.Examples(op.Declared, kinds))...)
	}
	all["artifacthub.io/operator"] = "true"
	all["artifacthub.io/operatorCapabilities"] = cmp.Or(c.Capabilities, about.BasicInstall)
	if len(crds) > 0 {
		all["artifacthub.io/crds"] = string(yamlgen.Plain(crds))
	}
	if len(examples) > 0 {
		all["artifacthub.io/crdsExamples"] = string(yamlgen.Plain(examples))
	}
	if c.License != "" {
		all["artifacthub.io/license"] = c.License
	}
	if core, _, _ := strings.Cut(version, "+"); strings.Contains(core, "-") {
		all["artifacthub.io/prerelease"] = "true"
	}
	return all
}

func asList[T any](items []T) (all []any) {
	for _, item := range items {
		all = append(all, item)
	}
	return all
}

// filled leaves out empty texts and lists.
func filled(fields yamlgen.Fields) yamlgen.Fields {
	return slices.DeleteFunc(fields, func(f yamlgen.Field) bool {
		items, isList := f.Value.([]any)
		return f.Value == "" || isList && len(items) == 0
	})
}
