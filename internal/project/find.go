package project

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/project/internal/brief"
	"github.com/operatorhost/operatorhost/internal/project/internal/discover"
	"github.com/operatorhost/operatorhost/internal/project/internal/makefile"
	"github.com/operatorhost/operatorhost/internal/project/internal/markers"
	"github.com/operatorhost/operatorhost/internal/project/internal/render"
	"github.com/operatorhost/operatorhost/internal/project/program"
)

const nameManifests = discover.NameThem

// manifests are a project's objects, and how they were come by.
type manifests struct {
	*render.Set
	generated  markers.Output
	warnings   []string
	inferences []Inference
	renderedIn string
}

func (m *manifests) warnf(format string, args ...any) {
	m.warnings = append(m.warnings, fmt.Sprintf(format, args...))
}

func (m *manifests) infer(subject Subject, value, evidence string) {
	override := map[Subject]string{
		Manifests:   "--manifests or WithManifests",
		ChartValues: "--chart-set, --chart-values, WithChartSet or WithChartValues",
		Generation:  "WithGenerateCommand, or --manifests for none",
	}
	m.inferences = append(m.inferences, Inference{Subject: subject, Value: value, Evidence: evidence, Override: override[subject]})
}

// ReadManifests returns the objects in a file, a folder, a kustomization or a
// chart as they stand, and the files that they were read from.
func ReadManifests(path, name string) (objects []*manifest.Object, inputs []string, err error) {
	set, err := readNamed(render.Renderer{Dir: filepath.Dir(path), Release: name, Namespace: defaultNamespace(name)}, []string{path})
	return set.Objects, set.Inputs, err
}

func findManifests(ctx context.Context, spec model.Source) (*manifests, error) {
	values, err := chartValues(spec)
	if err != nil {
		return nil, err
	}
	recipes := makefile.Read(spec.Dir)
	renderer := render.Renderer{
		Dir: spec.Dir, Release: spec.Name, Namespace: defaultNamespace(spec.Name), Values: values, Repeatable: true,
		Unrestricted: bytes.Contains(recipes.Text(), []byte("LoadRestrictionsNone")),
	}
	var m *manifests
	if len(spec.Manifests) > 0 {
		m, err = namedManifests(spec, renderer)
	} else {
		m, err = ownManifests(ctx, spec, discover.Input{Name: spec.Name, Renderer: renderer, Makefile: recipes})
	}
	if chartErr := (*render.ChartError)(nil); errors.As(err, &chartErr) {
		return nil, fmt.Errorf("%w; the chart's values are set with --chart-set, --chart-values, WithChartSet or WithChartValues", err)
	} else if err != nil {
		return nil, err
	}
	if len(m.Skipped) > 0 {
		m.warnf("a file is left out: %s", brief.List(m.Skipped))
	}
	if len(m.Charts) > 0 && !slices.ContainsFunc(m.Charts, func(dir string) bool { return !renderer.FollowsRelease(dir) }) {
		m.renderedIn = renderer.Namespace
	}
	return m, m.reportCharts(spec, renderer)
}

func namedManifests(spec model.Source, renderer render.Renderer) (*manifests, error) {
	set, err := readNamed(renderer, spec.Manifests)
	m := &manifests{Set: set}
	for _, path := range spec.Manifests {
		m.infer(Manifests, renderer.Relative(path), "it was named")
	}
	if len(spec.Generate) > 0 {
		m.infer(Generation, strings.Join(spec.Generate, " "), "it was named")
	} else {
		m.infer(Generation, "none", "the manifests were named")
	}
	return m, err
}

func readNamed(renderer render.Renderer, paths []string) (*render.Set, error) {
	all := &render.Set{}
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			return all, fmt.Errorf("the manifests cannot be read: %w", err)
		}
		set, err := renderer.Read(path)
		all.Append(set)
		if err != nil {
			return all, err
		}
		if len(set.Objects) == 0 {
			return all, fmt.Errorf("%s holds no Kubernetes objects: name a YAML file, a folder of them, a kustomization or a chart", path)
		}
	}
	return all, nil
}

// ownManifests returns what the project commits, as its recipe would leave it. The markers supply what it commits nowhere.
func ownManifests(ctx context.Context, spec model.Source, search discover.Input) (*manifests, error) {
	g := &generation{spec: spec, renderer: search.Renderer}
	if err := g.followRecipe(ctx); err != nil {
		return nil, err
	}
	search.Renderer.Generated = g.Files
	found, err := discover.Find(search)
	if err != nil {
		return nil, g.withFailure(err)
	}
	m := &manifests{Set: found.Set, warnings: found.Warnings}
	for _, choice := range found.Choices {
		m.infer(Manifests, choice.Place, choice.Evidence)
	}
	if !found.HasWorkload() {
		if err := g.supply(ctx, m, found.IsInstall); err != nil {
			return nil, err
		}
	}
	if found.UnusedRoles != "" && len(manifest.Select(m.Objects, manifest.Role, manifest.ClusterRole)) == 0 {
		m.warnf("nothing shows whether the roles in %s are the operator's, so they are left out: to use them, %s", found.UnusedRoles, nameManifests)
	}
	if len(m.Objects) == 0 && len(found.Choices) == 0 {
		if _, err := program.Find(spec, nil); err != nil {
			return nil, fmt.Errorf("%s has no manifests and no kubebuilder markers, and %w", spec.Dir, err)
		}
		m.infer(Manifests, "none", "the project has no manifests and no kubebuilder markers")
	}
	m.generated = g.Output
	g.report(m)
	return m, nil
}
