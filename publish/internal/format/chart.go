package format

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/chart"
)

// Chart is an environment's Helm chart.
type Chart struct {
	Environment string
	// Helm has a ChartName and a ReleaseName.
	Helm model.Helm
}

// NewChart names the chart after an operator, and the release after the chart, unless the environment names them.
func NewChart(env *model.Environment, operator string) Chart {
	c := Chart{Environment: env.Name, Helm: env.Helm}
	c.Helm.ChartName = cmp.Or(c.Helm.ChartName, operator)
	c.Helm.ReleaseName = helm.ReleaseName(cmp.Or(c.Helm.ReleaseName, c.Helm.ChartName))
	return c
}

// Name implements Format.
func (Chart) Name() string { return "chart" }

// Contents implements Format.
func (Chart) Contents() string { return "the chart" }

// Build implements Format.
func (c Chart) Build(b *bundle.Bundle) (Built, error) {
	built, err := c.BuildChart(b)
	if err != nil {
		return Built{}, err
	}
	return Built{Files: built.Files, Warnings: built.Warnings}, nil
}

// Package implements Packager.
func (Chart) Package(files Files) (helm.Archive, error) { return helm.Package(files) }

// BuildChart is Build with what a deploy needs besides the files, such as the values that they withhold.
func (c Chart) BuildChart(b *bundle.Bundle) (*chart.Chart, error) {
	built, err := chart.Build(c.Helm, b)
	if err == nil {
		err = checkSize(built, c.Helm.ReleaseName, b.Namespace)
	}
	if err != nil {
		return nil, fmt.Errorf("environment %q: %w", c.Environment, err)
	}
	if slices.ContainsFunc(b.Operators, func(op *bundle.Operator) bool { return len(op.ChartExtras) > 0 }) {
		// It is no error, since a template may require a value.
		if _, err := helm.Render(built.Files, c.Helm.ReleaseName, b.Namespace, trialValues(built)); err != nil {
			built.Warnings = append(built.Warnings, fmt.Sprintf("with its extras, the chart does not install with its default values: %v", err))
		}
	}
	return built, nil
}

// trialValues fill in what a chart leaves to its user.
func trialValues(c *chart.Chart) map[string]any {
	values := map[string]any{}
	helm.MergeValues(values, c.Withheld)
	for _, p := range c.Parameters {
		helm.MergeValues(values, p.Values(p.Name))
	}
	return values
}

const (
	// recordReserve is left for a user's own values.
	recordReserve = 8 << 10
	// A chart below this fits even if nothing in it compresses, and is spared a rendering.
	certainToFit = helm.MaxRecord / 4
)

// checkSize refuses a chart that Helm could not keep a record of, which would otherwise fail only at install.
func checkSize(c *chart.Chart, releaseName, namespace string) error {
	total := len(fmt.Sprint(c.Withheld))
	for _, data := range c.Files {
		total += len(data)
	}
	if total < certainToFit {
		return nil
	}
	size, err := helm.RecordSize(c.Files, releaseName, namespace, trialValues(c))
	if err != nil || size <= helm.MaxRecord-recordReserve {
		return err
	}
	names := slices.SortedFunc(maps.Keys(c.Files), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(c.Files[b]), len(c.Files[a])), cmp.Compare(a, b))
	})
	return fmt.Errorf("the release's record would be %d KiB, and Helm keeps it in a Secret of at most %d KiB; the largest file is %s. "+
		"Publish with publish.SkipCRDs() and install the CRDs from PublishAsKubernetesManifests, "+
		"or split the operators between environments",
		size>>10, helm.MaxRecord>>10, strings.TrimPrefix(names[0], "charts/"))
}
