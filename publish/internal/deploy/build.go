package deploy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/image"
	"github.com/operatorhost/operatorhost/internal/imagename"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/publish/internal/helmrelease"
)

// builtImages are a plan's images, ready for one cluster.
type builtImages struct {
	delivery delivery
	images   []builtImage
}

type builtImage struct {
	imagePlan
	// name is what the pod runs.
	name imagename.Image
	// content is nil for a prebuilt image.
	content *image.Image
}

// names are by operator or Go app.
func (b builtImages) names() map[string]string {
	names := map[string]string{}
	for _, img := range b.images {
		names[img.workload] = img.name.String()
	}
	return names
}

// build makes the plan's images for a release, which is nil if there is no cluster yet. It reuses those of an earlier build that fit.
func build(ctx context.Context, reporter *progress.Reporter, p *plan, r *helmrelease.Release, earlier builtImages) (builtImages, error) {
	to, err := chooseDelivery(ctx, p, r)
	if err != nil {
		return builtImages{}, err
	}
	built := builtImages{delivery: to}
	for i, planned := range p.images {
		img := builtImage{imagePlan: planned}
		if earlier.images != nil {
			img = earlier.images[i]
		}
		if img, err = buildImage(ctx, reporter, img, to); err != nil {
			return builtImages{}, fmt.Errorf("%s: %w", planned, err)
		}
		built.images = append(built.images, img)
	}
	return built, nil
}

func buildImage(ctx context.Context, reporter *progress.Reporter, img builtImage, to delivery) (builtImage, error) {
	if img.prebuilt != nil {
		img.name = *img.prebuilt
		return img, nil
	}
	archs, err := to.architectures(img.archs)
	if err != nil {
		return img, err
	}
	if !slices.Equal(archs, img.spec.Archs) || img.spec.Uncompressed && !to.intoNodes {
		step := reporter.Step("Building the image of %s for linux/%s", img.workload, strings.Join(archs, ", linux/"))
		img.spec.Archs, img.spec.Uncompressed = archs, to.intoNodes
		img.spec.Build.Progress = step.Detail
		img.content, err = img.assemble(ctx, to)
		if step.Done(err) != nil {
			return img, err
		}
	}
	img.name = img.content.NameIn(to.registry, img.workload)
	return img, nil
}
