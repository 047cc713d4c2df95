package helm

import (
	"fmt"
	"maps"
	"slices"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/operatorhost/operatorhost/internal/quiet"
)

// offlineVersion is the Kubernetes for which a chart is rendered with no cluster. Helm would take one that few charts accept.
var offlineVersion = chartutil.KubeVersion{Version: "v1.37.0", Major: "1", Minor: "37"}

// Chart is a chart's files, by slash-separated path.
type Chart map[string][]byte

// load is called for each action, since Helm changes the chart that it is given.
func (files Chart) load() (*chart.Chart, error) {
	quiet.Log()
	var buffered []*loader.BufferedFile
	for _, name := range slices.Sorted(maps.Keys(files)) {
		buffered = append(buffered, &loader.BufferedFile{Name: name, Data: files[name]})
	}
	c, err := loader.LoadFiles(buffered)
	if err != nil {
		return nil, fmt.Errorf("loading the chart: %w", err)
	}
	return c, nil
}

// Render does what "helm template" does, with no cluster.
func Render(files Chart, name, namespace string, values map[string]any) (*Revision, error) {
	c, err := files.load()
	if err != nil {
		return nil, err
	}
	install := action.NewInstall(&action.Configuration{Log: discard})
	install.ReleaseName, install.Namespace = name, namespace
	install.DryRun, install.ClientOnly = true, true
	install.KubeVersion = new(offlineVersion)
	rendered, err := install.Run(c, values)
	if err != nil {
		return nil, fmt.Errorf("rendering the chart: %w", err)
	}
	return describe(rendered), nil
}

func discard(string, ...any) {}
