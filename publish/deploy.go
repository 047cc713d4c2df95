package publish

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/chart"
)

// deployment is what one deploy installs.
type deployment struct {
	app    *model.App
	target *target
	bundle *bundle.Bundle
	chart  *chart.Chart
	values chart.Values
	images []*operatorImage
	// arch is what the images are built for, and empty until they are.
	arch string
}

type deployed struct {
	located
	Revision int `json:"revision"`
	// Images are by operator.
	Images map[string]string `json:"images"`
}

// Deploy is the deploy command, which the apphost package calls. It builds the
// images, delivers them, and installs or upgrades the chart that Write writes.
func Deploy(ctx context.Context, app *model.App, flags model.DeployFlags) error {
	t, err := chartTarget(app, flags.Environment)
	if err != nil {
		return err
	}
	d, err := plan(ctx, app, t)
	if err != nil {
		return err
	}
	// Connecting for a deploy may create a cluster, so all that can fail without one comes first.
	arch, err := d.probe(ctx)
	if err != nil {
		return err
	}
	if err := d.build(ctx, arch); err != nil {
		return err
	}

	r, err := t.connect(ctx, app, environments.ForDeploy, d.bundle.Namespace)
	if err != nil {
		return err
	}
	defer r.close(ctx)
	if arch, err = r.admit(ctx); err != nil {
		return err
	}
	if err := d.build(ctx, arch); err != nil {
		return err
	}
	objects, err := d.check(ctx, r)
	if err != nil {
		return err
	}
	if err := d.deliver(ctx, r.cluster); err != nil {
		return err
	}
	installed, err := d.install(ctx, r, objects)
	if err != nil {
		return err
	}

	result := deployed{located: r.locate(), Revision: installed.Revision, Images: map[string]string{}}
	text := fmt.Sprintf("Deployed revision %d of %s", installed.Revision, r)
	for _, img := range d.images {
		result.Images[img.operator] = img.reference()
		text += fmt.Sprintf("\n  %s runs %s", img.operator, img.reference())
	}
	return report(app, flags.JSON, result, text)
}

// plan needs no cluster and compiles nothing.
func plan(ctx context.Context, app *model.App, t *target) (*deployment, error) {
	// A provider that never has nodes can say so before minutes go into a build.
	if provider, ok := t.env.Provider().(interface{ CheckDeploy(name string) error }); ok {
		if err := provider.CheckDeploy(t.name); err != nil {
			return nil, fmt.Errorf("environment %q: %w", t.name, err)
		}
	}
	b, err := t.load(ctx, app)
	if err != nil {
		return nil, err
	}
	c, err := t.chart(b)
	if err != nil {
		return nil, err
	}
	warn(app, b.Warnings, c.Warnings)
	d := &deployment{app: app, target: t, bundle: b, chart: c, values: c.Withheld}
	for _, op := range b.Operators {
		img, err := planImage(op)
		if err != nil {
			return nil, err
		}
		d.images = append(d.images, img)
	}
	return d, nil
}

// probe looks at the cluster if it exists, and returns the architecture to
// build for. A cluster that is yet to be made most likely has this machine's.
func (d *deployment) probe(ctx context.Context) (arch string, err error) {
	quiet := *d.app
	quiet.Progress = nil
	r, err := d.target.connect(ctx, &quiet, environments.ForExisting, d.bundle.Namespace)
	if errors.Is(err, environments.ErrNoCluster) {
		return runtime.GOARCH, nil
	} else if err != nil {
		return "", err
	}
	defer r.close(ctx)
	return r.admit(ctx)
}

// admit refuses a cluster or a release that no build could be deployed to, and returns the nodes' architecture.
func (r *release) admit(ctx context.Context) (arch string, err error) {
	if r.cluster.LoadImage == nil {
		return "", fmt.Errorf("environment %q: deploy cannot get an image into %s, as it does not push to registries: deploy to kind, or run publish, push your own image and install the chart with helm",
			r.target.name, r.cluster.Description)
	}
	if r.installed() && r.last.Busy {
		return "", fmt.Errorf("%s is %s: another deploy is under way, or one was killed. If none is running, use helm rollback, or destroy and deploy again", r, r.last.Status)
	}
	return r.architecture(ctx)
}

func (d *deployment) change(r *release) helm.Change {
	return helm.Change{Chart: d.chart.Files, Values: d.values, Upgrade: r.installed(), Replace: r.last != nil, Timeout: readyTimeout}
}

// check is the last step that writes nothing. It returns the objects that the release will have.
func (d *deployment) check(ctx context.Context, r *release) ([]*manifest.Object, error) {
	step := d.app.Progress.Step("Checking the chart against the cluster")
	change := d.change(r)
	change.DryRun = true
	rendered, err := r.Apply(ctx, change)
	if step.Done(err) != nil {
		return nil, fmt.Errorf("%s cannot be deployed, and nothing was installed: %w%s", r, err, advice(err))
	}
	return manifest.Parse([]byte(rendered.Manifest), "the rendered chart")
}
