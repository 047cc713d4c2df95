package publish

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/publish/internal/folder"
	"github.com/operatorhost/operatorhost/publish/internal/plain"
)

// output is one folder that publish writes.
type output struct {
	Name string `json:"name"`
	// Format is "chart" or "yaml".
	Format    string   `json:"format"`
	Path      string   `json:"path"`
	Namespace string   `json:"namespace"`
	Operators []string `json:"operators"`
	Archive   string   `json:"archive,omitempty"`
	Pushed    string   `json:"pushed,omitempty"`
	// Stale is what --check found.
	Stale []string `json:"stale,omitempty"`

	files   map[string][]byte
	archive helm.Archive
}

// Write is the publish command, which the apphost package calls. It writes a
// folder for each target, once all of them are known to be good.
func Write(ctx context.Context, app *Input, flags WriteSettings) error {
	pushTo, err := pushAddress(flags.Push)
	if err != nil {
		return err
	}
	outputs, err := buildOutputs(ctx, app, flags)
	if err != nil {
		return err
	}
	if flags.Check {
		return checkFresh(app, outputs, flags.JSON)
	}
	if flags.Package || pushTo != nil {
		if err := pack(outputs); err != nil {
			return err
		}
	}
	var lines []string
	for _, out := range outputs {
		if err := folder.Replace(out.Path, out.files); err != nil {
			return err
		}
		what := "the chart"
		if out.Format == "yaml" {
			what = "the manifests"
		}
		delivered, err := out.deliver(ctx, app, pushTo)
		if err != nil {
			return err
		}
		lines = append(append(lines, fmt.Sprintf("Wrote %s of %s to %s", what, strings.Join(out.Operators, ", "), out.Path)), delivered...)
	}
	return report(app, flags.JSON, map[string][]*output{"outputs": outputs}, strings.Join(lines, "\n"))
}

func buildOutputs(ctx context.Context, app *Input, flags WriteSettings) ([]*output, error) {
	all := targets(app)
	if flags.Environment != "" {
		only, err := chartTarget(app, flags.Environment)
		if err != nil {
			return nil, err
		}
		all = []*target{only}
	}
	if len(all) == 0 {
		return nil, errors.New("no operator is published: call PublishAsKubernetesOperator or PublishAsKubernetesManifests in the AppHost")
	}
	for i, t := range all {
		dir := filepath.Join(flags.Output, t.name)
		if slices.ContainsFunc(all[:i], func(other *target) bool { return other.name == t.name }) {
			return nil, fmt.Errorf("two publish targets are named %q, and both would be written to %s: rename the environment or the operator", t.name, dir)
		}
		if err := folder.Check(dir); err != nil && !flags.Check {
			return nil, err
		}
	}
	var outputs []*output
	for _, t := range all {
		out, err := t.output(ctx, app)
		if err != nil {
			return nil, err
		}
		out.Path = filepath.Join(flags.Output, t.name)
		outputs = append(outputs, out)
	}
	return outputs, context.Cause(ctx)
}

func (t *target) output(ctx context.Context, app *Input) (*output, error) {
	b, err := t.load(ctx, app)
	if err != nil {
		return nil, err
	}
	out := &output{Name: t.name, Namespace: b.Namespace}
	for _, op := range b.Operators {
		out.Operators = append(out.Operators, op.Name)
	}
	if t.env == nil {
		files, warnings, err := plain.Build(b)
		if err != nil {
			return nil, err
		}
		warn(app, b.Warnings, warnings)
		out.Format, out.files = "yaml", files
		return out, nil
	}
	c, err := t.chart(b)
	if err != nil {
		return nil, err
	}
	warn(app, b.Warnings, c.Warnings)
	out.Format, out.files = "chart", c.Files
	return out, nil
}

// report prints a command's result.
func report(app *Input, asJSON bool, result any, text string) error {
	if !asJSON {
		_, err := fmt.Fprintln(app.Stdout, text)
		return err
	}
	encoder := json.NewEncoder(app.Stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}
