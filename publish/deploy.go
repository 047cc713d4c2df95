package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/imagename"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/chart"
	"github.com/operatorhost/operatorhost/publish/internal/ledger"
)

// deployment is what one deploy installs.
type deployment struct {
	app    *Input
	flags  DeploySettings
	target *target
	bundle *bundle.Bundle
	chart  *chart.Chart
	images []*operatorImage
	// overrides are the user's values, and the parameters'.
	overrides map[string]any
}

type deployed struct {
	located
	Revision int `json:"revision"`
	// Images are by operator or Go app.
	Images map[string]string `json:"images"`
}

// Deploy is the deploy command, which the apphost package calls. It builds the
// images, delivers them, and installs or upgrades the chart that Write writes.
func Deploy(ctx context.Context, app *Input, flags DeploySettings) error {
	d, err := plan(ctx, app, flags)
	if err != nil {
		return err
	}
	if flags.DryRun {
		return d.preview(ctx)
	}
	// Connecting for a deploy may create a cluster, so all that can fail without one comes first.
	if err := d.buildAhead(ctx); err != nil {
		return err
	}
	r, err := d.target.connect(ctx, app, environments.ForDeploy, d.bundle.Namespace)
	if err != nil {
		return err
	}
	defer r.close(ctx)
	to, err := d.prepare(ctx, r)
	if err != nil {
		return err
	}
	if err := d.installPrerequisites(ctx, r); err != nil {
		return err
	}
	checked, err := d.check(ctx, r, to)
	if err != nil {
		return err
	}
	if err := d.deliver(ctx, r, to); err != nil {
		return err
	}
	installed, err := d.install(ctx, r, checked)
	if err != nil {
		return err
	}

	text := fmt.Sprintf("Deployed revision %d of %s", installed.Revision, r)
	for _, img := range d.images {
		text += fmt.Sprintf("\n  %s runs %s", img.operator, img.name)
	}
	return report(app, flags.JSON, deployed{located: r.locate(), Revision: installed.Revision, Images: d.imageNames()}, text)
}

func (d *deployment) imageNames() map[string]string {
	names := map[string]string{}
	for _, img := range d.images {
		names[img.operator] = img.name.String()
	}
	return names
}

// plan needs no cluster and compiles nothing.
func plan(ctx context.Context, app *Input, flags DeploySettings) (*deployment, error) {
	t, err := chartTarget(app, flags.Environment)
	if err != nil {
		return nil, err
	}
	flags.Timeout = cmp.Or(flags.Timeout, defaultTimeout)
	d := &deployment{app: app, flags: flags, target: t}
	prebuilt, err := t.prebuiltImages(app, flags.Images)
	if err != nil {
		return nil, console.UsageError{Err: err}
	}
	if err := imagename.CheckPrefix(flags.Registry); flags.Registry != "" && err != nil {
		return nil, console.UsageError{Err: fmt.Errorf("--registry: %w", err)}
	}
	if d.overrides, err = helm.Overrides(flags.ValueFiles, flags.Set, flags.SetString); err != nil {
		return nil, console.UsageError{Err: err}
	}
	// A provider that never has nodes can say so before minutes go into a build.
	if provider, ok := app.Connector.Provider(t.name).(environments.DeployChecker); ok {
		if err := provider.CheckDeploy(t.name); err != nil {
			return nil, fmt.Errorf("environment %q: %w", t.name, err)
		}
	}
	if _, err := ledger.For(app.StateDir, t.name).Entries(); err != nil {
		return nil, err
	}
	if d.bundle, err = t.load(ctx, app); err != nil {
		return nil, err
	}
	if d.chart, err = t.chart(d.bundle); err != nil {
		return nil, err
	}
	warn(app, d.bundle.Warnings, d.chart.Warnings)
	for i, op := range d.bundle.Operators {
		options := t.members[i].Options.Image
		options.Prebuilt = cmp.Or(prebuilt[op.Name], options.Prebuilt)
		img, err := planImage(op, options)
		if err != nil {
			return nil, err
		}
		d.images = append(d.images, img)
	}
	for _, r := range t.goApps(app) {
		img, err := planAppImage(r, prebuilt[r.Name])
		if err != nil {
			return nil, err
		}
		// It runs on the same nodes as the operators.
		img.named = t.members[0].Options.Image.Archs
		d.images = append(d.images, img)
	}
	d.describeWorkloads()
	if err := d.askParameters(ctx); err != nil {
		return nil, err
	}
	return d, d.checkOverrides()
}

// existing returns the release in a cluster that is already there, or nil. The caller closes it.
func (d *deployment) existing(ctx context.Context, app *Input) (*release, error) {
	r, err := d.target.connect(ctx, app, environments.ForExisting, d.bundle.Namespace)
	if errors.Is(err, environments.ErrNoCluster) {
		return nil, nil
	}
	return r, err
}

func (d *deployment) buildAhead(ctx context.Context) error {
	quiet := *d.app
	quiet.Console = &console.Console{Confirm: d.app.Confirm}
	r, err := d.existing(ctx, &quiet)
	if err != nil {
		return err
	}
	if r != nil {
		defer r.close(ctx)
	} else if slices.ContainsFunc(d.images, func(img *operatorImage) bool {
		return len(img.named) > 0 && !slices.Contains(img.named, runtime.GOARCH)
	}) {
		// The new cluster is not expected to be like this machine, so there is nothing to guess from.
		return nil
	}
	_, err = d.prepare(ctx, r)
	return err
}

// prepare builds the images for a release, which is nil if there is no cluster yet.
func (d *deployment) prepare(ctx context.Context, r *release) (route, error) {
	if r != nil && r.installed() && r.last.Status.Busy() && !d.flags.Recover {
		return route{}, fmt.Errorf("%s is %s, at revision %d from %s. Either another deploy is under way, or one was killed, and Helm's record looks the same for both. If none is running, deploy again with --recover",
			r, r.last.Status, r.last.Revision, r.last.Started.Local().Format(time.DateTime))
	}
	to, err := d.route(ctx, r)
	if err != nil {
		return to, err
	}
	return to, d.build(ctx, to)
}
