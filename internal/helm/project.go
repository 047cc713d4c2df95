package helm

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
)

// RenderedFile is the text that one of a chart's files gives.
type RenderedFile struct {
	// Name is relative to the chart's folder.
	Name string
	Text []byte
}

// RenderProject renders a project's own chart with its default values, CRDs included.
func RenderProject(dir, release, namespace string) ([]RenderedFile, error) {
	c, err := loadChart(dir)
	if err != nil {
		return nil, fmt.Errorf("loading the chart in %s: %w", dir, err)
	}
	if err := action.CheckDependencies(c, c.Metadata.Dependencies); err != nil {
		return nil, fmt.Errorf("the chart in %s: %w: run \"helm dependency build\" there", dir, err)
	}
	if err := chartutil.ProcessDependenciesWithMerge(c, chartutil.Values{}); err != nil {
		return nil, fmt.Errorf("the chart in %s: %w", dir, err)
	}
	capabilities := chartutil.DefaultCapabilities.Copy()
	capabilities.KubeVersion = chartutil.KubeVersion{Version: "v1.37.0", Major: "1", Minor: "37"}
	options := chartutil.ReleaseOptions{Name: release, Namespace: namespace, Revision: 1, IsInstall: true}
	values, err := chartutil.ToRenderValuesWithSchemaValidation(c, chartutil.Values{}, options, capabilities, true)
	if err != nil {
		return nil, fmt.Errorf("the chart in %s: %w", dir, err)
	}
	rendered, err := engine.Render(c, values)
	if err != nil {
		return nil, fmt.Errorf("rendering the chart in %s with its default values: %w", dir, err)
	}
	for _, crd := range c.CRDObjects() {
		rendered[crd.Filename] = string(crd.File.Data)
	}
	var files []RenderedFile
	for _, name := range slices.Sorted(maps.Keys(rendered)) {
		if path.Base(name) != "NOTES.txt" {
			files = append(files, RenderedFile{Name: strings.TrimPrefix(name, c.Name()+"/"), Text: []byte(rendered[name])})
		}
	}
	return files, nil
}
