package apphost

import (
	"os"
	"path/filepath"

	"github.com/operatorhost/operatorhost/internal/declare"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/wire"
)

// Image is an image for the pods that an operator makes. Run and deploy deliver it to the cluster of each operator that uses its Name.
type Image struct {
	spec model.OperandImage
	site declare.Site
	// mistake is reported with the other declaration errors.
	mistake error
}

// AddGoImage declares an image of the main package in dir, relative to the AppHost's folder. A run builds it again on save.
func (a *App) AddGoImage(name, dir string) *Image {
	image := &Image{spec: model.OperandImage{Name: name, Dir: dir}, site: declare.Caller()}
	a.images = append(a.images, image)
	return image
}

// AddLocalImage declares an image that this machine's Docker, Podman or nerdctl has under the name ref.
func (a *App) AddLocalImage(name, ref string) *Image {
	image := &Image{spec: model.OperandImage{Name: name, Local: ref}, site: declare.Caller(), mistake: checkImage(ref)}
	a.images = append(a.images, image)
	return image
}

// Name returns a placeholder for the name by which the cluster knows the image. It changes with the image's
// content, and may be put into an operator's variables, arguments, ConfigMaps, Secrets and seeds.
func (i *Image) Name() string { return wire.Ref{Name: i.spec.Name, Field: wire.Image}.String() }

func (a *App) checkImages(taken, parameters names) []error {
	var errs []error
	for _, image := range a.images {
		errs = append(errs, taken.add("image", image.spec.Name, image.site))
		if image.mistake != nil {
			errs = append(errs, image.site.Errorf("image %q: %w", image.spec.Name, image.mistake))
		}
		value := image.spec.Parameter().Name
		if site, clash := parameters[value]; clash {
			errs = append(errs, site.Errorf("the parameter %q has the name of the chart's value for the image %q: rename either", value, image.spec.Name))
		}
	}
	return errs
}

// resolve makes the image's paths absolute.
func (i *Image) resolve(dir, stateDir string) (*model.OperandImage, error) {
	spec := i.spec
	spec.CacheDir = filepath.Join(stateDir, "images", spec.Name)
	if spec.Local != "" {
		return &spec, nil
	}
	spec.Dir = model.Abs(dir, spec.Dir)
	if info, err := os.Stat(spec.Dir); err != nil || !info.IsDir() {
		return nil, i.site.Errorf("image %q: there is no folder %s", spec.Name, spec.Dir)
	}
	return &spec, nil
}
