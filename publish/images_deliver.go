package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/internal/imagename"
	"github.com/operatorhost/operatorhost/publish/internal/image"
)

// localRegistry is in the names of images that are loaded into nodes. Nothing is pulled from it.
const localRegistry = "apphost.local"

// route is how images reach a cluster.
type route struct {
	// prefix is the registry's, and empty where images are loaded into the nodes.
	prefix string
	access image.Access
	// nodes are the nodes' architectures, if an image depends on them.
	nodes []string
	// loads says that the cluster is there, and takes images into its nodes.
	loads bool
}

// route refuses a cluster that no build could be deployed to. With r nil, the
// cluster is yet to be made, and most likely has this machine's architecture.
func (d *deployment) route(ctx context.Context, r *release) (to route, err error) {
	to.prefix = d.flags.Registry
	if r == nil {
		to.nodes = []string{runtime.GOARCH}
		return to, nil
	}
	if to.access.Registry = r.cluster.Registry; r.cluster.Registry != nil && to.prefix == "" {
		to.prefix = r.cluster.Registry.Prefix
		if err := imagename.CheckPrefix(to.prefix); err != nil {
			return to, fmt.Errorf("environment %q: %w", r.target.name, err)
		}
	}
	to.loads = to.prefix == ""
	for _, img := range d.images {
		switch {
		case img.prebuilt:
		case to.prefix == "" && r.cluster.LoadImage == nil:
			return to, fmt.Errorf("environment %q: %s gets its images from a registry, and none is named: pass --registry registry.example.com/team, or give the environment environments.WithRegistry, or deploy a prebuilt image with --image",
				r.target.name, r.cluster.Description)
		case to.nodes == nil && (to.prefix == "" || len(img.named) == 0):
			if to.nodes, err = r.architectures(ctx); err != nil {
				return to, err
			}
		}
	}
	return to, nil
}

func (to route) archs(named []string) ([]string, error) {
	switch {
	case to.prefix != "" && len(named) > 0:
		return named, nil
	case to.prefix == "" && len(to.nodes) > 1:
		return nil, fmt.Errorf("the nodes have several architectures (%s), and only one can be loaded into them: pass --registry", strings.Join(to.nodes, ", "))
	case len(named) > 0 && !slices.Contains(named, to.nodes[0]):
		return nil, fmt.Errorf("the nodes are linux/%s, which publish.WithPlatforms leaves out: add it there", to.nodes[0])
	}
	return to.nodes, nil
}

// build makes the images, unless they are already built for these architectures, and names them.
func (d *deployment) build(ctx context.Context, to route) error {
	for _, img := range d.images {
		if img.prebuilt {
			continue
		}
		archs, err := to.archs(img.named)
		if err == nil && (!slices.Equal(archs, img.spec.Archs) || img.spec.Uncompressed && !to.loads) {
			step := d.app.Progress.Step("Building the image of %s for linux/%s", img.operator, strings.Join(archs, ", linux/"))
			img.spec.Archs, img.spec.Uncompressed = archs, to.loads
			img.built, err = image.Build(ctx, img.spec, to.access)
			err = step.Done(err)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", img, err)
		}
		img.name = imagename.Image{Repository: imagename.Repository(cmp.Or(to.prefix, localRegistry), img.operator), Tag: img.built.Tag}
		if to.prefix != "" {
			img.name.Digest = img.built.Digest
		}
	}
	return nil
}

func (d *deployment) deliver(ctx context.Context, r *release, to route) error {
	for _, img := range d.images {
		switch {
		case img.prebuilt:
		case to.prefix != "":
			step := d.app.Progress.Step("Pushing %s:%s", img.name.Repository, img.name.Tag)
			if err := step.Done(to.access.Push(ctx, img.built, img.name.Repository)); err != nil {
				return fmt.Errorf("pushing the image of %s: %w", img, err)
			}
		default:
			step := d.app.Progress.Step("Loading %s into the nodes", img.name)
			if err := step.Done(r.load(ctx, img)); err != nil {
				return fmt.Errorf("loading the image of %s into %s: %w", img, r.cluster.Description, err)
			}
		}
	}
	return nil
}

func (r *release) load(ctx context.Context, img *operatorImage) error {
	dir, err := os.MkdirTemp("", "apphost-image-*")
	if err != nil {
		return err
	}
	archive := filepath.Join(dir, "image.tar")
	if err = img.built.Save(archive, img.name.Repository); err == nil {
		err = r.cluster.LoadImage(ctx, archive)
	}
	return errors.Join(err, os.RemoveAll(dir))
}

func (r *release) architectures(ctx context.Context) ([]string, error) {
	nodes, err := r.kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing the nodes of %s, to learn their architecture: %w\nTo do without, name it with publish.WithPlatforms", r.cluster.Description, err)
	}
	found := map[string]bool{}
	for _, node := range nodes.Items {
		if info := node.Status.NodeInfo; info.OperatingSystem == "linux" {
			found[info.Architecture] = true
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%s has no Linux nodes: add one, or if they come on demand, name their architecture with publish.WithPlatforms", r.cluster.Description)
	}
	return slices.Sorted(maps.Keys(found)), nil
}
