package release

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/chart"
	"github.com/operatorhost/operatorhost/publish/internal/format"
	"github.com/operatorhost/operatorhost/publish/internal/release/artifact"
	"github.com/operatorhost/operatorhost/publish/internal/target"
)

// pin makes the formats' input from an AppHost that names the release's images.
func pin(ctx context.Context, p *plan, images []artifact.Image) (*artifact.Input, error) {
	app := withImages(p.app, images)
	in := &artifact.Input{
		Version: p.version, Registry: p.destination.registry, Created: p.commit.created, Images: images,
		Comparison: p.comparison, Previous: p.previous,
	}
	for _, t := range target.All(app) {
		b, err := t.Read(ctx, app)
		if err != nil {
			return nil, err
		}
		settings, isChart := t.Format.(format.Chart)
		if !isChart {
			in.OLM = append(in.OLM, b)
			continue
		}
		in.Chart = artifact.Chart{Name: settings.Helm.ChartName, HelmRelease: settings.Helm.ReleaseName, Bundle: b}
		if in.Chart.Chart, err = settings.BuildChart(b); err != nil {
			return nil, err
		}
		if in.WithCRDs, err = withCRDs(ctx, app, t, settings.Helm, in.Chart); err != nil {
			return nil, err
		}
	}
	return in, nil
}

// withCRDs returns the chart as it would be without SkipCRDs. It is only rendered, so it may be too large to install.
func withCRDs(ctx context.Context, app *model.App, t *target.Target, settings model.Helm, c artifact.Chart) (_ artifact.Chart, err error) {
	if !slices.ContainsFunc(t.Members, func(m bundle.Member) bool { return m.Options.SkipCRDs }) {
		return c, nil
	}
	for _, member := range t.Members {
		member.Options.SkipCRDs = false
	}
	if c.Bundle, err = t.Read(ctx, app); err != nil {
		return c, err
	}
	c.Chart, err = chart.Build(settings, c.Bundle)
	return c, err
}

func withImages(app *model.App, images []artifact.Image) *model.App {
	pinned := clone(app)
	for _, img := range images {
		reference := img.Reference.String()
		for _, op := range pinned.Operators {
			if op.Name == img.Name {
				for _, options := range op.Publish {
					options.Image.Prebuilt = reference
				}
				op.Configure = append(slices.Clone(op.Configure), allowPulling)
			}
		}
		if r := pinned.Resource(img.Name); r != nil {
			r.Image = reference
		}
		if operand := pinned.Image(img.Name); operand != nil {
			operand.Local = reference
		}
	}
	return pinned
}

// allowPulling undoes a policy that was meant for an image loaded into a test cluster.
func allowPulling(d *appsv1.Deployment) {
	pod := d.Spec.Template.Spec
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			if containers[i].ImagePullPolicy == corev1.PullNever {
				containers[i].ImagePullPolicy = corev1.PullIfNotPresent
			}
		}
	}
}
