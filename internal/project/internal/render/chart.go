package render

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/helm/helmmark"
	"github.com/operatorhost/operatorhost/internal/manifest"
)

func (g *reading) chart(dir string) error {
	g.Charts = append(g.Charts, dir)
	chart := helm.ProjectChart{Dir: dir, Release: g.Release, Namespace: g.Namespace, Values: g.Values}
	objects, rendered, err := g.renderChart(chart)
	if err != nil {
		return err
	}
	for _, dir := range rendered.Dirs {
		g.Inputs = append(g.Inputs, dir, filepath.Join(dir, "values.yaml"))
	}
	for _, dependency := range rendered.Dirs[1:] {
		templates, _ := filepath.Glob(filepath.Join(dependency, "templates", "*"))
		g.Inputs = append(g.Inputs, templates...)
	}
	for _, file := range rendered.Files {
		g.Inputs = append(g.Inputs, filepath.Join(dir, file.Name))
	}
	if g.Repeatable && rendered.MayVary {
		chart.Later = true
		again, _, err := g.renderChart(chart)
		if err != nil {
			return err
		}
		objects = g.Random.remove(objects, again, g.Namespace)
	}
	if g.Repeatable {
		for _, o := range objects {
			helmmark.ForgetRelease(o)
		}
	}
	g.Objects = append(g.Objects, objects...)
	return nil
}

func (r Renderer) renderChart(chart helm.ProjectChart) ([]*manifest.Object, *helm.Rendered, error) {
	rendered, err := chart.Render()
	if err != nil {
		return nil, nil, &ChartError{Dir: r.Relative(chart.Dir), Err: err}
	}
	var all []*manifest.Object
	for _, file := range rendered.Files {
		objects, err := manifest.Parse(file.Text, r.Relative(filepath.Join(chart.Dir, file.Name)))
		if err != nil {
			return nil, nil, err
		}
		all = append(all, slices.DeleteFunc(objects, func(o *manifest.Object) bool { return helmmark.IsTest(o) })...)
	}
	return all, rendered, nil
}

// FollowsRelease reports whether a chart mentions its namespace only as that of the release.
func (r Renderer) FollowsRelease(dir string) bool {
	elsewhere, err := helm.ProjectChart{Dir: dir, Release: r.Release, Namespace: "elsewhere", Values: r.Values}.Render()
	return err == nil && !slices.ContainsFunc(elsewhere.Files, func(f helm.RenderedFile) bool { return bytes.Contains(f.Text, []byte(r.Namespace)) })
}

// ChartError says that Helm could not render a chart, which other values may mend.
type ChartError struct {
	Dir string
	Err error
}

func (e *ChartError) Error() string { return fmt.Sprintf("the chart in %s: %v", e.Dir, e.Err) }

func (e *ChartError) Unwrap() error { return e.Err }
