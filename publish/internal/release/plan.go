package release

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/publish/internal/about"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/output"
	"github.com/operatorhost/operatorhost/publish/internal/release/artifact"
	"github.com/operatorhost/operatorhost/publish/internal/since"
	"github.com/operatorhost/operatorhost/publish/internal/target"
)

// plan is all that is known before anything is compiled.
type plan struct {
	// app is the narrowed AppHost.
	app         *model.App
	version     artifact.Version
	commit      commit
	destination destination
	images      []imagePlan
	comparison  *since.Comparison
	previous    *semver.Version
	warnings    []string
}

func newPlan(ctx context.Context, app *model.App, reporter *progress.Reporter, settings Settings) (*plan, error) {
	version, badVersion := artifact.ParseVersion(settings.Version)
	to, badDestination := newDestination(settings)
	if err := errors.Join(badVersion, badDestination, about.Check(settings.Metadata)); err != nil {
		return nil, console.UsageError{Err: err}
	}
	narrowed, warnings, err := narrow(app, version, settings)
	if err != nil {
		return nil, err
	}
	p := &plan{app: narrowed, version: version, destination: to}
	p.commit = readCommit(ctx, narrowed.Operators[0].Source.Dir, settings.Output, version)
	p.warnings = slices.Concat(warnings, p.commit.warnings)

	var chart []since.Present
	var bundles []*bundle.Bundle
	for _, t := range target.All(narrowed) {
		present, err := load(ctx, narrowed, reporter, t, settings.Output)
		if err != nil {
			return nil, err
		}
		if !t.Members[0].Options.OLM {
			chart = append(chart, present)
		}
		bundles = append(bundles, present.Bundle)
		p.warnings = append(p.warnings, present.Bundle.Warnings...)
	}
	p.warnings = append(p.warnings, completeMetadata(reporter, bundles)...)
	if p.images, warnings, err = planImages(narrowed, bundles); err != nil {
		return nil, err
	}
	p.warnings = append(p.warnings, warnings...)
	if err := choosePlatforms(p.images, settings.Platforms); err != nil {
		return nil, err
	}
	if settings.From == "" {
		return p, nil
	}
	earlier, previous := earlierRelease(settings.From)
	if previous != nil && previous.LessThan(version.Version) {
		p.previous = previous
	}
	step := reporter.Step("Comparing with %s", settings.From)
	p.comparison, err = since.Compare(ctx, earlier, chart)
	return p, step.Done(err)
}

// load also builds the target, to find its faults before the minutes that compiling may take.
func load(ctx context.Context, app *model.App, reporter *progress.Reporter, t *target.Target, dir string) (since.Present, error) {
	b, err := t.Load(ctx, app, reporter)
	if err != nil {
		return since.Present{}, err
	}
	if err := errors.Join(checkOutput(dir, b), output.Validate(ctx, b)); err != nil {
		return since.Present{}, err
	}
	built, err := t.Format.Build(b)
	return since.Present{Target: t, Bundle: b, Files: built.Files}, err
}

// checkOutput refuses a folder that has a project's manifests, as the search for those passes over a release's folder.
func checkOutput(dir string, b *bundle.Bundle) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file, where release needs a folder: move it, or choose another place with -o", dir)
	}
	for _, op := range b.Operators {
		for _, input := range append([]string{op.Declared.Source.Dir}, op.Inputs...) {
			if within(input, dir) {
				return fmt.Errorf("%s holds the source of operator %q (%s), which must stay apart from a release: choose another place with -o",
					dir, op.Name, input)
			}
		}
	}
	return nil
}

// within reports whether path is dir, or below it.
func within(path, dir string) bool {
	rel, err := filepath.Rel(resolved(dir), resolved(path))
	return err == nil && filepath.IsLocal(rel)
}

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// completeMetadata fills what the declaration leaves out from each project's own files, and warns of what is still missing.
func completeMetadata(reporter *progress.Reporter, bundles []*bundle.Bundle) (warnings []string) {
	done := map[*model.Operator]bool{}
	for _, b := range bundles {
		for _, op := range b.Operators {
			if done[op.Declared] {
				continue
			}
			done[op.Declared] = true
			inferred, places := about.Infer(op.Declared.Source.Dir, op.Inputs)
			if len(places) > 0 {
				reporter.Infof("Describing %q from %s, where no flag or option does", op.Name, strings.Join(places, ", "))
			}
			for _, options := range op.Declared.Publish {
				options.Metadata = new(about.Merge(*options.Metadata, inferred, model.Metadata{MinKubeVersion: about.OldestKubernetes(op.Objects)}))
			}
			if missing := missingMetadata(op.Declared.Publish); len(missing) > 0 {
				warnings = append(warnings, fmt.Sprintf("operator %q: catalogs will show less of it than of others: "+
					"give %s, or use publish.WithMetadata", op.Name, strings.Join(missing, ", ")))
			}
		}
	}
	return warnings
}

// missingMetadata returns the flags that would supply it.
func missingMetadata(all []*model.Publish) (flags []string) {
	m, last := all[0].Metadata, all[len(all)-1]
	if m.Home == "" {
		flags = append(flags, "--home")
	}
	if len(m.Sources) == 0 {
		flags = append(flags, "--source")
	}
	if len(m.Maintainers) == 0 {
		flags = append(flags, "--maintainer")
	}
	if last.OLM && strings.HasPrefix(last.Metadata.Icon, "http") {
		flags = append(flags, "--icon with a file, as a bundle cannot hold a URL")
	} else if m.Icon == "" {
		flags = append(flags, "--icon")
	}
	return flags
}
