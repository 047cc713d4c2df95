// Package release is the release command. A Helm release, which is something installed, is the matter of package helmrelease.
//
// A release is these steps, of which only the last two change anything:
//
//	plan     reads the manifests and the commit, compares with --from, and signs in to the registry
//	build    compiles the images
//	pin      declares the AppHost anew with those images as prebuilt ones, and makes the chart and the bundles from that
//	format   has each artifact.Format add its files
//	check    refuses a folder or a registry in which something would be overwritten
//	push     uploads the images, then tags them, and pushes the chart last
//	write    updates the folder, so that no release.json names what was not pushed
package release

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/publish/internal/folder"
	"github.com/operatorhost/operatorhost/publish/internal/release/apiref"
	"github.com/operatorhost/operatorhost/publish/internal/release/artifact"
	"github.com/operatorhost/operatorhost/publish/internal/release/changes"
	"github.com/operatorhost/operatorhost/publish/internal/release/chartarchive"
	"github.com/operatorhost/operatorhost/publish/internal/release/install"
	"github.com/operatorhost/operatorhost/publish/internal/release/olmbundle"
	"github.com/operatorhost/operatorhost/publish/internal/release/sbom"
	"github.com/operatorhost/operatorhost/publish/internal/since"
)

var formats = []artifact.Format{
	chartarchive.Format{}, install.Format{}, apiref.Format{}, changes.Format{}, sbom.Format{}, olmbundle.Format{},
}

// Settings is the command line of release.
type Settings struct {
	Version string
	// Registry is the images' prefix, or empty to push nothing. ChartRegistry is empty for "charts" under it.
	Registry, ChartRegistry string
	// Output is an absolute path.
	Output string
	// Environment chooses among several charts.
	Environment string
	// From is a git ref, a chart or a folder to compare with, or empty. A breaking change fails unless AllowBreaking is set.
	From          string
	AllowBreaking bool
	OLM, DryRun   bool
	// Platforms come before the AppHost's, as in "linux/arm64".
	Platforms []string
	// Metadata comes before the AppHost's. An icon's path is absolute.
	Metadata model.Metadata
}

// Result is what a release pushed and wrote, or with DryRun, would have.
type Result struct {
	// Index is nil for a release that a breaking change stopped.
	*Index
	Path   string `json:"path"`
	DryRun bool   `json:"dryRun,omitempty"`
	// Comparison is nil without From.
	Comparison *since.Comparison `json:"comparison,omitempty"`
}

// Run makes a release. When it fails for a breaking change, it returns the comparison too.
func Run(ctx context.Context, app *model.App, reporter *progress.Reporter, settings Settings) (*Result, error) {
	warn := onlyOnce(reporter)
	p, err := newPlan(ctx, app, reporter, settings)
	if err != nil {
		return nil, err
	}
	warn(p.warnings...)
	result := &Result{Path: settings.Output, DryRun: settings.DryRun, Comparison: p.comparison}
	if p.comparison != nil && p.comparison.APIChanges.Breaking() && !settings.AllowBreaking {
		return result, fmt.Errorf("the API has breaking changes since %s, so nothing was released: "+
			"put them into a new version of the API, or pass --allow-breaking", settings.From)
	}
	if err := p.destination.signIn(ctx, p.images, p.version); err != nil {
		return nil, err
	}
	images, err := buildImages(ctx, reporter, p)
	if err != nil {
		return nil, err
	}
	in, err := pin(ctx, p, images)
	if err != nil {
		return nil, err
	}
	all, err := runFormats(in)
	if err != nil {
		return nil, err
	}
	warn(all.Warnings...)
	if result.Index, err = deliver(ctx, reporter, p, all, settings); err != nil {
		return nil, err
	}
	return result, nil
}

// runFormats returns the outputs of all formats as one, with the images that they were given.
func runFormats(in *artifact.Input) (artifact.Output, error) {
	all := artifact.Output{Files: map[string][]byte{}, Images: slices.Clone(in.Images), Warnings: foreignImageWarnings(in)}
	for _, f := range formats {
		out, err := f.Build(in)
		if err != nil {
			return all, err
		}
		maps.Copy(all.Files, out.Files)
		all.Images = append(all.Images, out.Images...)
		all.Charts = append(all.Charts, out.Charts...)
		all.Warnings = append(all.Warnings, out.Warnings...)
	}
	return all, nil
}

// deliver checks, pushes and writes. A dry run only checks.
func deliver(ctx context.Context, reporter *progress.Reporter, p *plan, all artifact.Output, settings Settings) (*Index, error) {
	charts, err := p.destination.check(ctx, all)
	if err != nil {
		return nil, err
	}
	if err := p.destination.addLayout(all); err != nil {
		return nil, err
	}
	index := newIndex(p, all)
	planFolder := func() (*folder.Update, error) {
		files, err := index.complete(all.Files, charts)
		if err != nil {
			return nil, err
		}
		update, err := folder.PlanRelease(settings.Output, files)
		if err != nil {
			return nil, err
		}
		return update, update.Obstacle()
	}
	update, err := planFolder()
	if err != nil || settings.DryRun {
		return index, err
	}
	if p.destination.registry != "" {
		if charts, err = p.destination.push(ctx, reporter, all); err != nil {
			return nil, fmt.Errorf("%w\nThe same command takes the release up where it stopped", err)
		}
		// The chart has a digest only now.
		if update, err = planFolder(); err != nil {
			return nil, err
		}
	}
	for _, warning := range update.Warnings {
		reporter.Warnf("%s", warning)
	}
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return index, update.Apply()
}

// onlyOnce returns a function that gives each warning once, as the chart and the bundles come from the same manifests.
func onlyOnce(reporter *progress.Reporter) func(...string) {
	given := map[string]bool{}
	return func(warnings ...string) {
		for _, warning := range warnings {
			if !given[warning] {
				given[warning] = true
				reporter.Warnf("%s", warning)
			}
		}
	}
}
