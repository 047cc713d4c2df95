package publish

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/imagename"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/image"
)

type operatorImage struct {
	// operator is the name of the operator or the Go app, and noun says which.
	operator, noun string
	// name is what the pod runs. Unless the image is prebuilt, build sets it.
	name     imagename.Image
	prebuilt bool
	// named are the architectures that the AppHost names.
	named []string
	spec  image.Spec
	built *image.Image
}

func (img *operatorImage) String() string { return fmt.Sprintf("%s %q", img.noun, img.operator) }

// prebuiltImages reads --image, by operator or Go app.
func (t *target) prebuiltImages(app *Input, flags []string) (map[string]string, error) {
	var operators []string
	for _, member := range t.members {
		operators = append(operators, member.Operator.Name)
	}
	for _, r := range t.goApps(app) {
		operators = append(operators, r.Name)
	}
	images := map[string]string{}
	for _, flag := range flags {
		operator, ref, named := strings.Cut(flag, "=")
		if !named && len(t.members) == 1 {
			operator, ref = operators[0], flag
		}
		if !slices.Contains(operators, operator) || images[operator] != "" {
			return nil, fmt.Errorf("--image %q: give OPERATOR=IMAGE, at most once for each of %s", flag, strings.Join(operators, ", "))
		}
		if _, err := imagename.Parse(ref); err != nil {
			return nil, fmt.Errorf("--image: %w", err)
		}
		images[operator] = ref
	}
	return images, nil
}

func planImage(op *bundle.Operator, options model.Image) (img *operatorImage, err error) {
	img = &operatorImage{operator: op.Name, noun: op.Noun(), prebuilt: options.Prebuilt != "", named: options.Archs}
	if img.prebuilt {
		img.name, err = imagename.Parse(options.Prebuilt)
		return img, err
	}
	container := *op.Container()
	container.WorkingDir = cmp.Or(container.WorkingDir, options.WorkDir, "/")
	img.spec = image.Spec{Base: options.Base, WorkDir: container.WorkingDir}
	if img.spec.Build, err = project.BuildSpec(op.Declared); err != nil {
		return nil, err
	}
	img.spec.Build.Overlay = op.Overlay
	if img.spec.Path, err = image.ProgramPath(&container, op.Name); err != nil {
		return nil, fmt.Errorf("operator %q: %w", op.Name, err)
	}
	for _, files := range options.Files {
		to := path.Clean(files.To)
		if !path.IsAbs(to) {
			to = path.Join("/", container.WorkingDir, to)
		}
		if err := img.spec.Files.Add(model.Abs(op.Declared.Source.Dir, files.From), to); err != nil {
			return nil, fmt.Errorf("operator %q: publish.WithImageFiles(%q, %q): %w", op.Name, files.From, files.To, err)
		}
	}
	return img, nil
}

func (t *target) goApps(app *Input) []*model.Resource {
	return slices.DeleteFunc(slices.Clone(app.Resources), func(r *model.Resource) bool { return r.Kind != model.GoApp || !bundle.Publishes(r, t.name) })
}

func planAppImage(r *model.Resource, prebuilt string) (img *operatorImage, err error) {
	img = &operatorImage{operator: r.Name, noun: "resource", prebuilt: prebuilt != ""}
	if img.prebuilt {
		img.name, err = imagename.Parse(prebuilt)
		return img, err
	}
	img.spec = image.Spec{Build: gobuild.Spec{Dir: r.Dir, Scratch: r.CacheDir}, WorkDir: "/"}
	img.spec.Path, err = image.ProgramPath(&corev1.Container{}, r.Name)
	return img, err
}
