package deploy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/image"
	"github.com/operatorhost/operatorhost/internal/image/layout"
	"github.com/operatorhost/operatorhost/internal/imagename"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/chart"
)

// imagePlan is how an operator or a Go app gets its image.
type imagePlan struct {
	// workload is the name of the operator or the Go app, and noun says which.
	workload, noun string
	// prebuilt is nil for an image that is built from spec.
	prebuilt *imagename.Image
	spec     image.Spec
	// archs are the architectures that the AppHost names, if any.
	archs []string
	// warnings say how it will differ from the image of the project's Dockerfile.
	warnings []string
	// value is set for an operands' image, and takes its name. local is set for one from this machine's engine.
	value *chart.Parameter
	local string
}

func (img imagePlan) String() string { return fmt.Sprintf("%s %q", img.noun, img.workload) }

// parseImageFlags returns the images of --image, by operator or Go app.
func parseImageFlags(flags []string, members []bundle.Member, goApps []*model.Resource) (map[string]*imagename.Image, error) {
	var workloads []string
	for _, member := range members {
		workloads = append(workloads, member.Operator.Name)
	}
	for _, r := range goApps {
		workloads = append(workloads, r.Name)
	}
	images := map[string]*imagename.Image{}
	for _, flag := range flags {
		workload, ref, named := strings.Cut(flag, "=")
		if !named && len(members) == 1 {
			workload, ref = workloads[0], flag
		}
		if !slices.Contains(workloads, workload) || images[workload] != nil {
			return nil, fmt.Errorf("--image %q: give OPERATOR=IMAGE, at most once for each of %s", flag, strings.Join(workloads, ", "))
		}
		name, err := imagename.Parse(ref)
		if err != nil {
			return nil, fmt.Errorf("--image: %w", err)
		}
		images[workload] = &name
	}
	return images, nil
}

// planImages takes the members and their operators in the same order.
func planImages(members []bundle.Member, operators []*bundle.Operator, goApps []*model.Resource, prebuilt map[string]*imagename.Image) (
	images []imagePlan, err error,
) {
	for i, op := range operators {
		options := members[i].Options.Image
		img := imagePlan{workload: op.Name, noun: "operator", prebuilt: prebuilt[op.Name], archs: options.Archs}
		if img.prebuilt == nil && options.Prebuilt != "" {
			img.prebuilt = new(imagename.Split(options.Prebuilt))
		}
		if img.prebuilt == nil {
			if img.spec, img.warnings, err = layout.Operator(op.Declared, op.Project, options); err != nil {
				return nil, err
			}
		}
		images = append(images, img)
	}
	for _, r := range goApps {
		// A Go app runs on the same nodes as the operators.
		img := imagePlan{workload: r.Name, noun: "resource", prebuilt: prebuilt[r.Name], archs: members[0].Options.Image.Archs}
		img.spec = layout.GoProgram(r.Name, r.Dir, r.CacheDir)
		images = append(images, img)
	}
	return images, nil
}
