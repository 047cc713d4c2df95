package source

import (
	"context"
	"fmt"
	"slices"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/image/layout"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/runmode/internal/images"
)

// operands makes the images that the placeholders of one load name.
type operands struct {
	// to is nil where nothing is going to run.
	to     *images.Destination
	report *progress.Resource

	names map[string]string
	built []images.Built
	// packages are the Go images' programs, also those that did not compile.
	packages []gobuild.Spec
}

func (o *operands) name(ctx context.Context, declared *model.OperandImage) (string, error) {
	switch {
	case o.to == nil:
		return "<image " + declared.Name + ">", nil
	case o.to.NoNodes:
		o.report.WarnOnce(fmt.Sprintf("the image %q is named but not delivered, as its cluster runs no containers: use kind or k3s for that", declared.Name))
		return *declared.Parameter().Default, nil
	case o.names[declared.Name] != "":
		return o.names[declared.Name], nil
	}
	built, err := o.make(ctx, declared)
	if err != nil {
		return "", fmt.Errorf("image %q: %w", declared.Name, err)
	}
	o.built = append(o.built, built)
	o.names[declared.Name] = built.Name.String()
	return built.Name.String(), nil
}

func (o *operands) make(ctx context.Context, declared *model.OperandImage) (images.Built, error) {
	if declared.Local != "" {
		return o.to.Take(ctx, declared.Name, declared.Local, declared.CacheDir)
	}
	spec := layout.GoProgram(declared.Name, declared.Dir, declared.CacheDir)
	watched := spec.Build
	watched.Env = []string{"GOOS=linux", "CGO_ENABLED=0"}
	o.packages = append(o.packages, watched)
	if gobuild.ProgramIn(declared.Dir) == gobuild.NoProgram {
		return images.Built{}, fmt.Errorf("%s is not a main package", declared.Dir)
	}
	return o.to.Build(ctx, declared.Name, spec)
}

// inputs adds the Go images' files to those of the operator.
func (o *operands) inputs(ctx context.Context, v *Version, spec gobuild.Spec) ([]string, bool, error) {
	paths, complete, err := inputs(ctx, v, spec)
	for _, program := range o.packages {
		more, err := gobuild.Inputs(ctx, program)
		paths, complete = slices.Concat(paths, more), complete && err == nil
	}
	return paths, complete, err
}

// imageOptions are those of the operator's first publish target, which say what its image holds.
func imageOptions(o *model.Operator) model.Image {
	if len(o.Publish) == 0 {
		return model.Image{}
	}
	return o.Publish[0].Image
}
