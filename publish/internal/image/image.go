// Package image assembles an operator's container image, with no Dockerfile and no daemon.
package image

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/gobuild"
)

const binFolder = "/usr/local/bin"

// Spec is one image, for one architecture.
type Spec struct {
	Build gobuild.Spec
	// Path is the program's place in the image.
	Path string
	Arch string
}

// Image is an assembled image.
type Image struct {
	v1.Image
	// Tag comes from the content.
	Tag string
}

// ProgramPath returns where a container looks for its program. One that names
// no command runs the entrypoint, which is then named after the operator.
func ProgramPath(c *corev1.Container, operator string) (string, error) {
	if len(c.Command) == 0 {
		return path.Join(binFolder, operator), nil
	}
	switch program := c.Command[0]; {
	case slices.Contains([]string{"sh", "bash", "ash", "env", "tini", "dumb-init"}, path.Base(program)):
		return "", fmt.Errorf("container %q starts through %s, which the image does not have: make the operator's program the container's command", c.Name, program)
	case path.IsAbs(program):
		return path.Clean(program), nil
	case path.Base(program) == program:
		return path.Join(binFolder, program), nil
	default:
		return path.Join("/", c.WorkingDir, program), nil
	}
}

// Build compiles a static program and puts it on the built-in base. The same
// source and Go version give the same image.
func Build(ctx context.Context, spec Spec) (*Image, error) {
	zones, err := timeZones(ctx, spec.Build.Dir)
	if err != nil {
		return nil, err
	}
	if len(zones) == 0 {
		// Some distributions ship Go without the zone files. The tag recompiles nearly everything, so it is the last resort.
		spec.Build.Tags = slices.Concat(spec.Build.Tags, []string{"timetzdata"})
	}
	program, err := compile(ctx, spec)
	if err != nil {
		return nil, err
	}
	img, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: spec.Arch, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint: []string{spec.Path}, User: user, WorkingDir: "/",
			Env: []string{"PATH=" + binFolder + ":/usr/bin:/bin", "SSL_CERT_FILE=" + rootsFile},
		},
	})
	if err != nil {
		return nil, err
	}
	for _, files := range [][]file{append(base(), zones...), {{path: spec.Path, mode: 0o755, data: program}}} {
		l, err := layer(files)
		if err != nil {
			return nil, err
		}
		if img, err = mutate.AppendLayers(img, l); err != nil {
			return nil, err
		}
	}
	// The configuration lists the layers uncompressed, so the tag does not depend on gzip.
	id, err := img.ConfigName()
	if err != nil {
		return nil, err
	}
	return &Image{Image: img, Tag: id.Hex[:16]}, nil
}

func compile(ctx context.Context, spec Spec) ([]byte, error) {
	dir, err := os.MkdirTemp("", "apphost-build-*")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	build := spec.Build
	build.Output = filepath.Join(dir, "program")
	build.Env = slices.Concat(build.Env, []string{"CGO_ENABLED=0", "GOOS=linux", "GOARCH=" + spec.Arch})
	// A stamp from git would give unchanged code a new tag at every commit.
	build.Flags = slices.Concat(build.Flags, []string{"-trimpath", "-buildvcs=false"})
	if err := gobuild.Build(ctx, build); err != nil {
		return nil, err
	}
	return os.ReadFile(build.Output)
}

// Save writes the image to a file in the format of "docker save".
func (i *Image) Save(file, repository string) error {
	tag, err := name.NewTag(repository + ":" + i.Tag)
	if err != nil {
		return err
	}
	return tarball.WriteToFile(file, tag, i.Image)
}
