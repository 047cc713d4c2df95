package image

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/operatorhost/operatorhost/internal/imagename"
	"github.com/operatorhost/operatorhost/internal/process"
)

// LocalRegistry is in the names of images that are loaded into nodes. Nothing is pulled from it.
const LocalRegistry = "apphost.local"

// NameIn is what a pod calls the image. The registry is a prefix, or empty for an image that is loaded into the nodes.
func (i *Image) NameIn(registry, repository string) imagename.Image {
	name := imagename.Image{Repository: imagename.Repository(cmp.Or(registry, LocalRegistry), repository), Tag: i.Tag}
	if registry != "" {
		name.Digest = i.Digest
	}
	return name
}

// Load hands the image to a cluster's way of putting an archive into its nodes.
func (i *Image) Load(ctx context.Context, repository string, load func(ctx context.Context, archive string) error) error {
	dir, err := process.NewTempDir("", "image")
	if err != nil {
		return err
	}
	archive := filepath.Join(dir.Path, "image.tar")
	err = i.Save(archive, repository)
	if err == nil {
		err = load(ctx, archive)
	}
	return errors.Join(err, dir.Remove())
}

// NodeArchitectures returns those of a cluster's Linux nodes, sorted.
func NodeArchitectures(ctx context.Context, client kubernetes.Interface) ([]string, error) {
	nodes, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	found := map[string]bool{}
	for _, node := range nodes.Items {
		if info := node.Status.NodeInfo; info.OperatingSystem == "linux" {
			found[info.Architecture] = true
		}
	}
	return slices.Sorted(maps.Keys(found)), nil
}
