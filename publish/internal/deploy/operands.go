package deploy

import (
	"context"
	"slices"

	"github.com/operatorhost/operatorhost/internal/image"
	"github.com/operatorhost/operatorhost/internal/image/layout"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/chart"
)

// planOperands returns the operands' images that the chart names. They run on the same nodes as the operators.
// One whose value the user has set is theirs to deliver.
func planOperands(declared []*model.OperandImage, parameters []*chart.Parameter, overrides map[string]any, archs []string) []imagePlan {
	var images []imagePlan
	for _, operand := range declared {
		i := slices.IndexFunc(parameters, func(p *chart.Parameter) bool { return p.Name == operand.Parameter().Name })
		if i < 0 {
			continue
		}
		if given, _ := parameters[i].Given(overrides); given != nil {
			continue
		}
		images = append(images, imagePlan{
			workload: operand.Name, noun: "image", archs: archs, value: parameters[i], local: operand.Local,
			spec: layout.GoProgram(operand.Name, operand.Dir, operand.CacheDir),
		})
	}
	return images
}

// assemble builds the image, or takes it from this machine's engine.
func (img imagePlan) assemble(ctx context.Context, to delivery) (*image.Image, error) {
	if img.local != "" {
		return image.FromEngine(ctx, img.local, img.spec.Build.Scratch, img.spec.Archs, !to.intoNodes)
	}
	return image.Build(ctx, img.spec, to.access)
}
