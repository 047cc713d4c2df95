package helm

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"

	"github.com/operatorhost/operatorhost/internal/helm/helmmark"
	"github.com/operatorhost/operatorhost/internal/manifest"
)

// Preview returns the objects of a chart with its default values, CRDs and hooks included. A value that the chart requires is left empty.
func Preview(files Chart, release, namespace string) ([]*manifest.Object, error) {
	return PreviewWith(files, release, namespace, map[string]any{})
}

// PreviewWith is Preview with values in place of the defaults.
func PreviewWith(files Chart, release, namespace string, overrides map[string]any) ([]*manifest.Object, error) {
	c, err := files.load()
	if err != nil {
		return nil, err
	}
	if err := chartutil.ProcessDependenciesWithMerge(c, overrides); err != nil {
		return nil, err
	}
	capabilities := chartutil.DefaultCapabilities.Copy()
	capabilities.KubeVersion = offlineVersion
	options := chartutil.ReleaseOptions{Name: release, Namespace: namespace, Revision: 1, IsInstall: true}
	values, err := chartutil.ToRenderValuesWithSchemaValidation(c, overrides, options, capabilities, true)
	if err != nil {
		return nil, err
	}
	rendered, err := engine.Engine{LintMode: true}.Render(c, values)
	if err != nil {
		return nil, fmt.Errorf("rendering the chart with its default values: %w", err)
	}
	for _, crd := range c.CRDObjects() {
		rendered[crd.Filename] = string(crd.File.Data)
	}
	var objects []*manifest.Object
	for _, name := range slices.Sorted(maps.Keys(rendered)) {
		if path.Base(name) == "NOTES.txt" {
			continue
		}
		parsed, err := manifest.Parse([]byte(rendered[name]), name)
		if err != nil {
			return nil, err
		}
		objects = append(objects, parsed...)
	}
	return slices.DeleteFunc(objects, func(o *manifest.Object) bool { return helmmark.IsTest(o) }), nil
}
