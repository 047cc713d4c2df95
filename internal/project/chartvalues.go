package project

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/project/internal/brief"
	"github.com/operatorhost/operatorhost/internal/project/internal/render"
)

func chartValues(spec model.Source) (map[string]any, error) {
	values, err := helm.Overrides(spec.ChartValueFiles, spec.ChartSet, nil)
	if err != nil {
		// The error names helm's flags.
		text := strings.Replace(strings.Replace(err.Error(), "-f: ", "--chart-values: ", 1), "--set takes", "--chart-set takes", 1)
		return nil, fmt.Errorf("the values for the project's chart: %s", text)
	}
	return values, nil
}

// reportCharts says which values the project's chart was given, and what became of its random ones.
func (m *manifests) reportCharts(spec model.Source, renderer render.Renderer) error {
	given := len(spec.ChartValueFiles)+len(spec.ChartSet) > 0
	switch {
	case len(m.Charts) == 0 && given:
		return errors.New("chart values were given, but the manifests do not come from a chart: leave them out, or " + nameManifests)
	case len(m.Charts) == 0:
		return nil
	case !given:
		m.infer(ChartValues, "the chart's defaults", "no values were given")
	}
	for _, path := range spec.ChartValueFiles {
		m.Inputs = append(m.Inputs, path)
		m.infer(ChartValues, renderer.Relative(path), "it was named")
	}
	if set, _ := helm.Overrides(nil, spec.ChartSet, nil); len(set) > 0 {
		// A value may be a secret, so only the keys are shown.
		m.infer(ChartValues, strings.Join(keysOf(set, ""), ", "), "it was named")
	}
	if len(m.Random.Removed) > 0 {
		m.infer(ChartValues, "without "+brief.List(m.Random.Removed), "it differs between two renders")
	}
	if len(m.Random.Secrets) > 0 {
		m.warnf("the project's chart makes new values for %s at every render, so each deploy replaces them: "+
			"give fixed ones with --chart-set or WithChartSet", brief.List(m.Random.Secrets))
	}
	if len(m.Random.Fields) > 0 {
		m.warnf("the project's chart gives another value at every render to %s: give it a fixed one with --chart-set or WithChartSet",
			brief.List(m.Random.Fields))
	}
	return nil
}

func keysOf(values map[string]any, prefix string) (keys []string) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if inner, ok := values[key].(map[string]any); ok {
			keys = append(keys, keysOf(inner, prefix+key+".")...)
		} else {
			keys = append(keys, prefix+key)
		}
	}
	return keys
}
