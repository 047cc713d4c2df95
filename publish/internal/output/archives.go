package output

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/store"
	"github.com/operatorhost/operatorhost/publish/internal/format"
)

// pushAddress returns nil for "".
func pushAddress(text string) (*url.URL, error) {
	if text == "" {
		return nil, nil
	}
	address, err := url.Parse(text)
	if err != nil || address.Scheme != "oci" || address.Host == "" || address.User != nil {
		err := errors.New("--push takes an address such as oci://registry.example.com/charts, with no credentials in it")
		return nil, console.UsageError{Err: err}
	}
	return address, nil
}

// pack makes, in memory, the archive of each draft whose format has one.
func pack(drafts []*draft) error {
	var names []string
	for _, d := range drafts {
		packager, ok := d.format.(format.Packager)
		if !ok {
			continue
		}
		archive, err := packager.Package(d.files)
		if err != nil {
			return err
		}
		if slices.Contains(names, archive.FileName()) {
			return fmt.Errorf("two charts would be packaged as %s: choose one with -e, or give each its own Helm.ChartName",
				archive.FileName())
		}
		d.archive = &archive
		names = append(names, archive.FileName())
	}
	if len(names) == 0 {
		return errors.New("there is no chart to package: call PublishAsKubernetesOperator in the AppHost")
	}
	return nil
}

// refuseOverwriting looks for every archive before any is pushed. With no address it does nothing.
func refuseOverwriting(ctx context.Context, drafts []*draft, pushTo *url.URL) error {
	for _, d := range drafts {
		if d.archive == nil || pushTo == nil {
			continue
		}
		if _, err := d.archive.Find(ctx, pushTo); err != nil {
			return err
		}
	}
	return nil
}

// write updates the folder, puts any archive beside it, and pushes that if there is an address.
func (d *draft) write(ctx context.Context, reporter *progress.Reporter, pushTo *url.URL) (err error) {
	if err := d.update.Apply(); err != nil || d.archive == nil {
		return err
	}
	d.Archive = filepath.Join(filepath.Dir(d.Path), d.archive.FileName())
	if err := store.WriteFile(d.Archive, d.archive.Data); err != nil {
		return err
	}
	if err := os.Chmod(d.Archive, 0o644); err != nil || pushTo == nil {
		return err
	}
	step := reporter.Step("Pushing %s", d.archive.FileName())
	d.Pushed, err = d.archive.Push(ctx, pushTo)
	return step.Done(err)
}
