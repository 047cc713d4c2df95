// Package output is the publish command: it builds each target in its format, and writes or checks its folder.
package output

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/publish/internal/folder"
	"github.com/operatorhost/operatorhost/publish/internal/format"
	"github.com/operatorhost/operatorhost/publish/internal/since"
	"github.com/operatorhost/operatorhost/publish/internal/target"
)

// Settings is the command line of publish.
type Settings struct {
	// Output is an absolute path.
	Output string
	// Environment, if set, limits the output to one chart.
	Environment string
	// Check writes nothing, and finds what is stale.
	Check   bool
	Package bool
	// Push is an oci:// address, or empty.
	Push string
	// From is a git ref, a chart or a folder to compare with, or empty. A breaking change fails unless AllowBreaking is set.
	From          string
	AllowBreaking bool
}

// Result has an output for each target.
type Result struct {
	Outputs []*Output `json:"outputs"`
	// Comparison is nil without From.
	Comparison *since.Comparison `json:"comparison,omitempty"`
}

// Output is one folder.
type Output struct {
	Name   string `json:"name"`
	Format string `json:"format"`
	// Contents is what messages call its files.
	Contents  string   `json:"-"`
	Path      string   `json:"path"`
	Namespace string   `json:"namespace"`
	Operators []string `json:"operators"`
	Archive   string   `json:"archive,omitempty"`
	Pushed    string   `json:"pushed,omitempty"`
	// Stale is what Check found.
	Stale []string `json:"stale,omitempty"`
}

// draft is an output that is still in memory.
type draft struct {
	*Output
	format format.Format
	files  format.Files
	update *folder.Update
	// archive is nil unless the output is packaged.
	archive *helm.Archive
	present since.Present
}

// Write builds every target before it writes any. When it fails for a breaking change, it returns the comparison too.
func Write(ctx context.Context, app *model.App, reporter *progress.Reporter, settings Settings) (*Result, error) {
	pushTo, err := pushAddress(settings.Push)
	if err != nil {
		return nil, err
	}
	targets, err := chooseTargets(app, settings)
	if err != nil {
		return nil, err
	}
	drafts := make([]*draft, len(targets))
	for i, t := range targets {
		if drafts[i], err = build(ctx, app, reporter, t, settings.Output); err != nil {
			return nil, err
		}
	}
	if settings.Package || pushTo != nil {
		if err := pack(drafts); err != nil {
			return nil, err
		}
	}
	for _, d := range drafts {
		if err := d.plan(reporter, settings.Check); err != nil {
			return nil, err
		}
	}
	result := &Result{Outputs: []*Output{}}
	if settings.From != "" {
		if result.Comparison, err = compare(ctx, reporter, settings.From, drafts); err != nil {
			return nil, err
		}
		if result.Comparison.APIChanges.Breaking() && !settings.AllowBreaking {
			return result, fmt.Errorf("the API has breaking changes since %s, so nothing was written: "+
				"put them into a new version of the API, or pass --allow-breaking", settings.From)
		}
	}
	if err := refuseOverwriting(ctx, drafts, pushTo); err != nil {
		return nil, err
	}
	for _, d := range drafts {
		if settings.Check {
			d.Stale = d.update.Differences
		} else {
			err = d.write(ctx, reporter, pushTo)
		}
		if err != nil {
			return nil, err
		}
		result.Outputs = append(result.Outputs, d.Output)
	}
	return result, nil
}

func compare(ctx context.Context, reporter *progress.Reporter, from string, drafts []*draft) (*since.Comparison, error) {
	var present []since.Present
	for _, d := range drafts {
		// A bundle's rights are not in roles, and its operator's other output has the same.
		_, isOLM := d.format.(format.OLM)
		if !isOLM || len(d.present.Target.Members[0].Operator.Publish) == 1 {
			present = append(present, d.present)
		}
	}
	step := reporter.Step("Comparing with %s", from)
	comparison, err := since.Compare(ctx, from, present)
	return comparison, step.Done(err)
}

// chooseTargets returns the targets that the settings ask for, if each has a folder that it may replace.
func chooseTargets(app *model.App, settings Settings) ([]*target.Target, error) {
	all := target.All(app)
	if settings.Environment != "" {
		only, err := target.ForEnvironment(app, settings.Environment)
		if err != nil {
			return nil, err
		}
		all = []*target.Target{only.Target}
	}
	if len(all) == 0 {
		return nil, errors.New("no operator is published: call PublishAsKubernetesOperator or PublishAsKubernetesManifests in the AppHost")
	}
	for i, t := range all {
		dir := filepath.Join(settings.Output, t.Name)
		if slices.ContainsFunc(all[:i], func(other *target.Target) bool { return other.Name == t.Name }) {
			return nil, fmt.Errorf("two publish targets are named %q, and both would be written to %s: "+
				"rename the environment or the operator",
				t.Name, dir)
		}
		if err := folder.Check(dir); err != nil && !settings.Check {
			return nil, err
		}
	}
	return all, nil
}

func build(ctx context.Context, app *model.App, reporter *progress.Reporter, t *target.Target, dir string) (*draft, error) {
	b, err := t.Load(ctx, app, reporter)
	if err != nil {
		return nil, err
	}
	if err := Validate(ctx, b); err != nil {
		return nil, err
	}
	built, err := t.Format.Build(b)
	if err != nil {
		return nil, err
	}
	for _, warning := range slices.Concat(b.Warnings, built.Warnings, b.ImageWarnings()) {
		reporter.Warnf("%s", warning)
	}
	out := &Output{
		Name: t.Name, Format: t.Format.Name(), Contents: t.Format.Contents(), Path: filepath.Join(dir, t.Name), Namespace: b.Namespace,
	}
	for _, op := range b.Operators {
		out.Operators = append(out.Operators, op.Name)
	}
	present := since.Present{Target: t, Bundle: b, Files: built.Files}
	return &draft{Output: out, format: t.Format, files: built.Files, present: present}, context.Cause(ctx)
}

// plan finds what has to change in the folder, and unless it only checks, refuses to overwrite a file of the user's.
func (d *draft) plan(reporter *progress.Reporter, check bool) (err error) {
	if d.update, err = folder.Plan(d.Path, d.files); err != nil {
		return err
	}
	for _, warning := range d.update.Warnings {
		reporter.Warnf("%s", warning)
	}
	if check {
		return nil
	}
	return d.update.Obstacle()
}
