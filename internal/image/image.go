// Package image assembles an operator's container image, with no Dockerfile and no daemon.
package image

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/gobuild"
)

const binFolder = "/usr/local/bin"

// Spec is one operator's image.
type Spec struct {
	// Build needs a Scratch, where the last program is kept.
	Build gobuild.Spec
	// Path is the program's place in the image.
	Path string
	// Links, if set, returns its other places in the image for an architecture.
	Links func(arch string) []string
	// Args follow the program in the entrypoint. DefaultArgs are for a container that has none.
	Args, DefaultArgs []string
	// NoEntrypoint is for a container whose first argument is the program.
	NoEntrypoint bool
	// Env is NAME=VALUE.
	Env []string
	// Archs are Go's names for them. With several, the image is an index.
	Archs []string
	// Base is empty for the built-in one.
	Base    string
	WorkDir string
	Files   Files
	// Uncompressed saves a second, for an image that is only going to be saved.
	Uncompressed bool
	// Labels are added to the base's.
	Labels map[string]string
}

// Image is an assembled image.
type Image struct {
	// Tag and Digest come from the content.
	Tag, Digest string
	// Platforms has an image for each architecture.
	Platforms []v1.Image
	// Programs has the program of each architecture. It is empty for an image that was not compiled here.
	Programs [][]byte
	// index is nil for one architecture.
	index v1.ImageIndex
	// exported is the archive of an image that came from an engine.
	exported string
}

// ProgramPath returns where a container looks for its program. One that names
// no command runs the entrypoint, which is then named after the operator.
func ProgramPath(c *corev1.Container, operator string) (string, error) {
	if len(c.Command) == 0 {
		return path.Join(binFolder, operator), nil
	}
	switch program := c.Command[0]; {
	case slices.Contains([]string{"sh", "bash", "ash", "env", "tini", "dumb-init"}, path.Base(program)):
		return "", fmt.Errorf("container %q starts through %s, so the place of the operator's program is unknown: "+
			"make that program the container's command, or use publish.WithPrebuiltImage", c.Name, program)
	case path.IsAbs(program):
		return path.Clean(program), nil
	case path.Base(program) == program:
		return path.Join(binFolder, program), nil
	default:
		return path.Join("/", c.WorkingDir, program), nil
	}
}

// Build compiles a static program for each architecture and puts it on the
// base. The same source, base and Go version give the same image.
func Build(ctx context.Context, spec Spec, access Access) (*Image, error) {
	built := &Image{Platforms: make([]v1.Image, len(spec.Archs))}
	// The go command uses every core, so only the compression of one architecture goes on beside the next.
	var packing errgroup.Group
	for i, arch := range spec.Archs {
		parts, err := assemble(ctx, spec, arch, access)
		if err != nil {
			_ = packing.Wait()
			return nil, err
		}
		built.Programs = append(built.Programs, parts.program)
		packing.Go(func() (err error) {
			built.Platforms[i], err = parts.pack(spec.Uncompressed)
			return err
		})
	}
	if err := packing.Wait(); err != nil {
		return nil, err
	}
	var manifests []mutate.IndexAddendum
	var ids []string
	for i, arch := range spec.Archs {
		img := built.Platforms[i]
		// The configuration lists the layers uncompressed, so the tag does not depend on gzip.
		id, err := img.ConfigName()
		if err != nil {
			return nil, err
		}
		ids = append(ids, id.Hex)
		manifests = append(manifests,
			mutate.IndexAddendum{Add: img, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: arch}}})
	}
	digestOf := built.Platforms[0].Digest
	built.Tag = ids[0][:16]
	if len(ids) > 1 {
		built.index = mutate.AppendManifests(empty.Index, manifests...)
		if mediaType, _ := built.Platforms[0].MediaType(); mediaType == types.DockerManifestSchema2 {
			built.index = mutate.IndexMediaType(built.index, types.DockerManifestList)
		} else if len(spec.Labels) > 0 {
			built.index = mutate.Annotations(built.index, spec.Labels).(v1.ImageIndex)
		}
		sum := sha256.Sum256([]byte(strings.Join(ids, " ")))
		digestOf, built.Tag = built.index.Digest, hex.EncodeToString(sum[:8])
	}
	digest, err := digestOf()
	built.Digest = digest.String()
	return built, err
}

// parts are an image of one architecture, before its layers are packed.
type parts struct {
	base    v1.Image
	layers  [][]file
	program []byte
}

func assemble(ctx context.Context, spec Spec, arch string, access Access) (_ *parts, err error) {
	var img v1.Image
	var layers [][]file
	if spec.Base != "" {
		if img, err = access.pull(ctx, spec.Base, arch); err != nil {
			return nil, err
		}
	} else {
		zones, err := timeZones(ctx, spec.Build.Dir)
		if err != nil {
			return nil, err
		}
		if len(zones) == 0 {
			// Some distributions ship Go without the zone files. The tag recompiles nearly everything, so it is the last resort.
			spec.Build.Tags = slices.Concat(spec.Build.Tags, []string{"timetzdata"})
		}
		img, layers = empty.Image, [][]file{append(base(), zones...)}
	}
	if img, err = configure(img, spec, arch); err != nil {
		return nil, err
	}
	program, err := compile(ctx, spec, arch)
	if err != nil {
		return nil, err
	}
	if len(spec.Files.entries) > 0 {
		layers = append(layers, slices.Clone(spec.Files.entries))
	}
	last := []file{{path: spec.Path, mode: 0o755, data: program}}
	if spec.Links != nil {
		for _, name := range spec.Links(arch) {
			last = append(last, file{path: name, mode: 0o777, link: spec.Path})
		}
	}
	layers = append(layers, last)
	// On a named base the runtime makes missing folders. An entry of ours would replace a link, such as /bin.
	if spec.Base == "" {
		withFolders(layers)
	}
	return &parts{base: img, layers: layers, program: program}, nil
}

func (p *parts) pack(uncompressed bool) (v1.Image, error) {
	img, layerType := p.base, types.DockerLayer
	if uncompressed {
		layerType = types.DockerUncompressedLayer
	} else if mediaType, _ := img.MediaType(); mediaType == types.OCIManifestSchema1 {
		layerType = types.OCILayer
	}
	for _, files := range p.layers {
		l, err := layer(files, layerType)
		if err != nil {
			return nil, err
		}
		if img, err = mutate.AppendLayers(img, l); err != nil {
			return nil, err
		}
	}
	return img, nil
}

// configure keeps a named base's variables and user.
func configure(img v1.Image, spec Spec, arch string) (v1.Image, error) {
	file, err := img.ConfigFile()
	if err != nil {
		return nil, err
	}
	file = file.DeepCopy()
	file.OS, file.Architecture = "linux", arch
	c := &file.Config
	c.Entrypoint, c.Cmd = append([]string{spec.Path}, spec.Args...), spec.DefaultArgs
	if spec.NoEntrypoint {
		c.Entrypoint, c.Cmd = nil, c.Entrypoint
	}
	c.User, c.WorkingDir = cmp.Or(c.User, user), cmp.Or(spec.WorkDir, "/")
	if spec.Base == "" {
		c.Env = []string{"PATH=" + binFolder + ":/usr/bin:/bin", "SSL_CERT_FILE=" + rootsFile}
	}
	c.Env = append(c.Env, spec.Env...)
	if c.Labels == nil && len(spec.Labels) > 0 {
		c.Labels = map[string]string{}
	}
	maps.Copy(c.Labels, spec.Labels)
	return mutate.ConfigFile(img, file)
}

func compile(ctx context.Context, spec Spec, arch string) ([]byte, error) {
	build := spec.Build
	if err := os.MkdirAll(build.Scratch, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(build.Scratch, "apphost-build-*")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	build.Output = filepath.Join(dir, "program")
	// The last program is not linked again if nothing has changed. It is moved
	// away for the build, so that no other deploy finds one that is half written.
	last := filepath.Join(build.Scratch, "image-"+arch)
	_ = os.Rename(last, build.Output)
	build.Env = slices.Concat(build.Env, []string{"CGO_ENABLED=0", "GOOS=linux", "GOARCH=" + arch})
	// A stamp from git would give unchanged code a new tag at every commit.
	build.Flags = slices.Concat(build.Flags, []string{"-trimpath", "-buildvcs=false"})
	if err := gobuild.Build(ctx, build); err != nil {
		return nil, err
	}
	defer func() { _ = os.Rename(build.Output, last) }()
	return os.ReadFile(build.Output)
}

// Save writes an image of one architecture to a file in the format of "docker save".
func (i *Image) Save(file, repository string) error {
	tag, err := name.NewTag(repository + ":" + i.Tag)
	if err != nil {
		return err
	}
	if i.exported != "" {
		return retag(i.exported, file, tag.String())
	}
	return tarball.WriteToFile(file, tag, i.Platforms[0])
}
