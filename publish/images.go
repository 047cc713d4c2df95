package publish

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/image"
)

// localRegistry is in the names of images that are loaded into nodes. Nothing is pulled from it.
const localRegistry = "apphost.local"

type operatorImage struct {
	operator   string
	repository string
	spec       image.Spec
	built      *image.Image
}

func (i *operatorImage) reference() string { return i.repository + ":" + i.built.Tag }

func planImage(op *bundle.Operator) (*operatorImage, error) {
	build, err := op.Declared.Build()
	if err != nil {
		return nil, err
	}
	build.Overlay = op.Overlay
	path, err := image.ProgramPath(op.Container(), op.Name)
	if err != nil {
		return nil, fmt.Errorf("operator %q: %w", op.Name, err)
	}
	return &operatorImage{operator: op.Name, repository: localRegistry + "/" + op.Name, spec: image.Spec{Build: build, Path: path}}, nil
}

// build makes the images, unless they are already built for arch, and puts them in the values.
func (d *deployment) build(ctx context.Context, arch string) (err error) {
	if d.arch == arch {
		return nil
	}
	for _, img := range d.images {
		step := d.app.Progress.Step("Building the image of %s for linux/%s", img.operator, arch)
		img.spec.Arch = arch
		if img.built, err = image.Build(ctx, img.spec); step.Done(err) != nil {
			return fmt.Errorf("operator %q: %w", img.operator, err)
		}
		// The manifests' policy may be Always, and no registry has this image.
		d.values.SetImage(img.operator, img.repository, img.built.Tag, string(corev1.PullNever))
	}
	d.arch = arch
	return nil
}

func (d *deployment) deliver(ctx context.Context, cluster *environments.Cluster) error {
	dir, err := os.MkdirTemp("", "apphost-image-*")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for _, img := range d.images {
		step := d.app.Progress.Step("Loading %s into the nodes", img.reference())
		archive := filepath.Join(dir, img.operator+".tar")
		if err = img.built.Save(archive, img.repository); err == nil {
			err = cluster.LoadImage(ctx, archive)
		}
		if step.Done(err) != nil {
			return fmt.Errorf("loading the image of operator %q into %s: %w", img.operator, cluster.Description, err)
		}
	}
	return nil
}

func (r *release) architecture(ctx context.Context) (string, error) {
	nodes, err := r.kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", fmt.Errorf("listing the nodes of %s, to learn their architecture: %w", r.cluster.Description, err)
	}
	found := map[string]bool{}
	for _, node := range nodes.Items {
		if info := node.Status.NodeInfo; info.OperatingSystem == "linux" {
			found[info.Architecture] = true
		}
	}
	switch archs := slices.Sorted(maps.Keys(found)); len(archs) {
	case 0:
		return "", fmt.Errorf("%s has no Linux nodes, so the operator's pod would never start: add one, or deploy to kind", r.cluster.Description)
	case 1:
		return archs[0], nil
	default:
		return "", fmt.Errorf("the nodes of %s have several architectures (%s), and deploy builds for one: run publish and install the chart with an image of your own",
			r.cluster.Description, strings.Join(archs, ", "))
	}
}
