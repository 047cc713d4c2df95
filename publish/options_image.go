package publish

import (
	"errors"
	"fmt"
	"path"

	"github.com/operatorhost/operatorhost/internal/imagename"
	"github.com/operatorhost/operatorhost/internal/model"
)

// WithPlatforms names what deploy and release build for, as in "linux/arm64". A deploy's default
// is every architecture among the cluster's Linux nodes, and a release's is amd64 and arm64.
func WithPlatforms(platforms ...string) Option {
	return func(p *model.PublishOptions) {
		call := fmt.Sprintf("WithPlatforms(%q)", platforms)
		archs, err := model.ArchsOf(platforms)
		if err != nil {
			imageMistake(p, call, err)
			return
		}
		p.Image.Archs = archs
		choose(p, "Platforms", call)
	}
}

// WithBaseImage puts the operator's program on an image from a registry, in
// place of the built-in base. Name it by digest for a reproducible result.
func WithBaseImage(image string) Option {
	return imageOption("WithBaseImage", image, func(i *model.Image) { i.Base = image })
}

// WithPrebuiltImage names an image that the nodes can already get. The published
// output has it as the operator's, and deploy installs it and builds nothing.
func WithPrebuiltImage(image string) Option {
	return imageOption("WithPrebuiltImage", image, func(i *model.Image) { i.Prebuilt = image })
}

func imageOption(option, image string, set func(*model.Image)) Option {
	return func(p *model.PublishOptions) {
		call := fmt.Sprintf("%s(%q)", option, image)
		if _, err := imagename.Parse(image); err != nil {
			imageMistake(p, call, err)
			return
		}
		set(&p.Image)
		// A prebuilt image has no use for a base.
		choose(p, "Image", call)
	}
}

// WithImageFiles copies a file, or what is in a folder, into the image. A
// relative from starts at the project's folder, and a relative to at the
// program's working directory. Call it once for each.
func WithImageFiles(from, to string) Option {
	return func(p *model.PublishOptions) {
		if from == "" || to == "" {
			imageMistake(p, fmt.Sprintf("WithImageFiles(%q, %q)", from, to),
				errors.New("name both a path in the project and its place in the image"))
			return
		}
		p.Image.Files = append(p.Image.Files, model.ImageFiles{From: from, To: to})
	}
}

// WithImageWorkDir sets the image's working directory, which is "/" by default.
// A container's own workingDir comes first.
func WithImageWorkDir(dir string) Option {
	return func(p *model.PublishOptions) {
		call := fmt.Sprintf("WithImageWorkDir(%q)", dir)
		if !path.IsAbs(dir) {
			imageMistake(p, call, errors.New("give an absolute path, such as /app"))
			return
		}
		p.Image.WorkDir = path.Clean(dir)
		choose(p, "ImageWorkDir", call)
	}
}

func imageMistake(p *model.PublishOptions, call string, err error) {
	p.Mistakes = append(p.Mistakes, fmt.Errorf("publish.%s: %w", call, err))
}
