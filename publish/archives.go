package publish

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/store"
)

// pushAddress returns nil for "".
func pushAddress(text string) (*url.URL, error) {
	if text == "" {
		return nil, nil
	}
	address, err := url.Parse(text)
	if err != nil || address.Scheme != "oci" || address.Host == "" || address.User != nil {
		return nil, console.UsageError{Err: errors.New("--push takes an address such as oci://registry.example.com/charts, with no credentials in it")}
	}
	return address, nil
}

// pack makes the archive of each chart, in memory.
func pack(outputs []*output) (err error) {
	var names []string
	for _, out := range outputs {
		if out.Format != "chart" {
			continue
		}
		if out.archive, err = helm.Package(out.files); err != nil {
			return err
		}
		if slices.Contains(names, out.archive.FileName()) {
			return fmt.Errorf("two charts would be packaged as %s: choose one with -e, or give each its own Helm.ChartName", out.archive.FileName())
		}
		names = append(names, out.archive.FileName())
	}
	if len(names) == 0 {
		return errors.New("there is no chart to package: call PublishAsKubernetesOperator in the AppHost")
	}
	return nil
}

// deliver writes a chart's archive beside its folder, and pushes it if there is an address.
func (out *output) deliver(ctx context.Context, app *Input, to *url.URL) (lines []string, err error) {
	if out.archive.Data == nil {
		return nil, nil
	}
	out.Archive = filepath.Join(filepath.Dir(out.Path), out.archive.FileName())
	if err := store.WriteFile(out.Archive, out.archive.Data); err != nil {
		return nil, err
	}
	if err := os.Chmod(out.Archive, 0o644); err != nil {
		return nil, err
	}
	lines = append(lines, "Packaged "+out.Archive)
	if to == nil {
		return lines, nil
	}
	step := app.Progress.Step("Pushing %s", out.archive.FileName())
	out.Pushed, err = out.archive.Push(ctx, to)
	return append(lines, "Pushed "+out.Pushed), step.Done(err)
}
