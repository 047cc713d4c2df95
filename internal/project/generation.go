package project

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/project/internal/brief"
	"github.com/operatorhost/operatorhost/internal/project/internal/check"
	"github.com/operatorhost/operatorhost/internal/project/internal/markers"
	"github.com/operatorhost/operatorhost/internal/project/internal/render"
)

// generation is what a project's markers give, and what the user must be told of it.
type generation struct {
	spec     model.Source
	renderer render.Renderer
	markers.Output
	// builtIn says that the markers were read with our own options, and not the Makefile's.
	builtIn bool
}

func (g *generation) generate(ctx context.Context, hasManifests bool) (markers.Output, error) {
	return markers.Generate(ctx, markers.Input{
		Dir: g.spec.Dir, Name: g.spec.Name, Tags: g.spec.Tags, CacheDir: g.spec.CacheDir, HasManifests: hasManifests,
	})
}

// followRecipe repeats the Makefile's calls of controller-gen, unless the user's own command has brought the files up to date.
func (g *generation) followRecipe(ctx context.Context) (err error) {
	if len(g.spec.Generate) == 0 {
		g.Output, err = g.generate(ctx, true)
	}
	return err
}

// supply adds what the markers give to manifests that have no workload. A committed object outranks a generated one.
// An install gets only roles, and only if it has none, since it may leave out a CRD or a webhook on purpose.
func (g *generation) supply(ctx context.Context, m *manifests, isInstall bool) error {
	hasRoles := len(manifest.Select(m.Objects, manifest.Role, manifest.ClusterRole)) > 0
	if isInstall && hasRoles {
		return nil
	}
	out, err := g.generate(ctx, false)
	switch {
	case err != nil && (len(m.Objects) == 0 || ctx.Err() != nil):
		return err
	case err != nil:
		g.Failure = strings.Join(strings.Fields(err.Error()), " ")
		return nil
	case out.Failure != "" && len(m.Objects) == 0:
		return fmt.Errorf("the project has no manifests, and none can be generated from its markers, as %s", out.Failure)
	case !isInstall:
		g.Output, g.builtIn = out, true
	case out.Failure != "":
		g.Failure = out.Failure
	}
	objects, err := manifest.Parse(out.Manifests, "markers")
	if err != nil {
		return err
	}
	before := len(m.Objects)
	var differing []string
	for _, o := range objects {
		isRole := o.Is(manifest.Role, manifest.ClusterRole)
		i := slices.IndexFunc(m.Objects[:before], func(c *manifest.Object) bool { return c.Is(o.GroupKind()) && c.GetName() == o.GetName() })
		switch {
		case isRole && hasRoles, !isRole && isInstall:
		case i < 0:
			m.Objects = append(m.Objects, o)
		case o.Is(manifest.CRD) && !markers.SameCRD(m.Objects[i], o):
			differing = append(differing, m.Objects[i].Source)
		}
	}
	if len(differing) > 0 {
		m.warnf("a committed CRD does not agree with the markers, and is used as it is (%s): regenerate it, unless that is on purpose", brief.List(differing))
	}
	if len(m.Objects) > before {
		m.infer(Manifests, "the kubebuilder markers", "they give objects that the project does not commit")
	}
	return nil
}

// withFailure adds to an error about the manifests the likely reason why some are missing.
func (g *generation) withFailure(err error) error {
	if g.Failure == "" {
		return err
	}
	return fmt.Errorf("%w\nNothing was generated from the markers: %s", err, g.Failure)
}

func (g *generation) report(m *manifests) {
	switch {
	case len(g.spec.Generate) > 0:
		m.infer(Generation, strings.Join(g.spec.Generate, " "), "it was named")
	case g.Failure != "":
		m.infer(Generation, "none", "it failed: "+g.Failure)
	case !g.Ran:
		m.infer(Generation, "none", "the project has no markers, or no Makefile that calls controller-gen on them")
	case g.builtIn:
		m.infer(Generation, "controller-gen's defaults, in memory", "the project has markers and no install")
	case g.Kept != "":
		m.infer(Generation, "only a comparison with the committed files", g.Kept)
	default:
		m.infer(Generation, "the Makefile's calls of controller-gen, in memory", "its recipes do nothing else")
	}
	if g.Failure != "" {
		m.warnf("the committed files are used, and were not compared with the markers: %s", g.Failure)
	}
	g.warnStale(m)
	g.warnIgnoredRules(m)
	g.warnUnlistedCRDs(m)
}

// warnStale passes over a file that the project neither commits nor reads.
func (g *generation) warnStale(m *manifests) {
	var replaced, kept []string
	for _, path := range g.Stale {
		switch used := filepath.Ext(path) == ".go" || slices.Contains(m.Inputs, path); {
		case used && g.Kept == "":
			replaced = append(replaced, g.renderer.Relative(path))
		case used || render.IsFile(path):
			kept = append(kept, g.renderer.Relative(path))
		}
	}
	switch {
	case len(replaced) > 0:
		m.warnf("generated files are stale or missing (%s), so fresh ones from the markers are used: run %q", brief.List(replaced), g.Mend)
	case len(kept) > 0 && g.Kept != "":
		m.warnf("generated files do not agree with the markers (%s). They are used as they are, because %s: "+
			"run %q, or name a generate command in the AppHost", brief.List(kept), g.Kept, g.Mend)
	case len(kept) > 0:
		m.warnf("generated files are stale (%s), and the manifests, which do not read them, may be too: run %q", brief.List(kept), g.Mend)
	}
}

func (g *generation) warnIgnoredRules(m *manifests) {
	var places []string
	for _, marker := range g.Ignored {
		if !check.Grants(m.Objects, marker.Rule) {
			places = append(places, marker.Place)
		}
	}
	if len(places) > 0 {
		m.warnf("an RBAC marker is ignored, so the role lacks its rule (%s): move it to the top level of the file, with a blank line below it", brief.List(places))
	}
}

// warnUnlistedCRDs catches a kind that was generated and never added to the kustomization.
func (g *generation) warnUnlistedCRDs(m *manifests) {
	bases := filepath.Join(g.spec.Dir, "config", "crd", "bases")
	if !slices.ContainsFunc(m.Inputs, func(input string) bool { return filepath.Dir(input) == bases }) {
		return
	}
	files := slices.Collect(maps.Keys(g.Files))
	entries, _ := os.ReadDir(bases)
	for _, entry := range entries {
		files = append(files, filepath.Join(bases, entry.Name()))
	}
	slices.Sort(files)
	var unlisted []string
	for _, path := range files {
		if filepath.Dir(path) != bases || !render.IsManifestFile(path) || slices.Contains(m.Inputs, path) {
			continue
		}
		if data, _ := manifest.ReadFile(path); g.Files[path] != nil || bytes.Contains(data, []byte(manifest.CRD.Kind)) {
			unlisted = append(unlisted, g.renderer.Relative(path))
		}
	}
	if len(unlisted) > 0 {
		m.warnf("%s is left out, since no kustomization lists it: add it to config/crd/kustomization.yaml", brief.List(unlisted))
	}
}
