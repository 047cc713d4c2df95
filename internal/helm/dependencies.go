package helm

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
)

// missingAnnotation marks the stand-in for a dependency that would have to be downloaded.
// That is an error only if the values leave it switched on.
const missingAnnotation = "operatorhost.dev/missing"

// dependencies does in memory what "helm dependency build" does for local charts.
type dependencies struct {
	// dirs are the folders that were loaded.
	dirs []string
}

func (d *dependencies) load(dir string, depth int) (*chart.Chart, error) {
	if depth > maxChartDepth {
		return nil, fmt.Errorf("%s depends on itself", dir)
	}
	c, err := loadChart(dir)
	if err != nil {
		return nil, err
	}
	d.dirs = append(d.dirs, dir)
	return c, d.complete(c, dir, depth)
}

func (d *dependencies) complete(c *chart.Chart, dir string, depth int) error {
	for _, sub := range c.Dependencies() {
		if err := d.complete(sub, filepath.Join(dir, "charts", sub.Name()), depth+1); err != nil {
			return err
		}
	}
	for _, wanted := range c.Metadata.Dependencies {
		if slices.ContainsFunc(c.Dependencies(), func(sub *chart.Chart) bool { return sub.Name() == wanted.Name }) {
			continue
		}
		path, local := strings.CutPrefix(wanted.Repository, "file://")
		if !local {
			c.AddDependency(standIn(c, wanted.Name))
			continue
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		sub, err := d.load(path, depth+1)
		if err != nil && depth == 0 {
			return fmt.Errorf("its dependency %s: %w", wanted.Name, err)
		} else if err != nil {
			return err
		}
		c.AddDependency(sub)
	}
	return nil
}

// standIn also has the parent ask for the stand-in's version, without which Helm would not apply an alias.
func standIn(parent *chart.Chart, name string) *chart.Chart {
	const version = "0.0.0"
	for _, wanted := range parent.Metadata.Dependencies {
		if wanted.Name == name {
			wanted.Version = version
		}
	}
	return &chart.Chart{Metadata: &chart.Metadata{Name: name, Version: version, Annotations: map[string]string{missingAnnotation: name}}}
}
