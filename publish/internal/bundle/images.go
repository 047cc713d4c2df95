package bundle

import (
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/imagename"
	"github.com/operatorhost/operatorhost/internal/imageuse"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/wire"
)

// ImageWarnings names the images that no cluster could pull. It is for output that is installed as it is: a deploy sets images itself.
func (b *Bundle) ImageWarnings() (warnings []string) {
	for _, op := range b.Workloads() {
		own := op.Container().Image
		built := op.Resource == nil || op.Resource.Kind == model.GoApp
		if reason := unpullable(own, built); reason != "" {
			warnings = append(warnings, fmt.Sprintf("%s %q: its image %q %s, so whoever installs the output must set another. "+
				"Name the one that you push, in the manifests or with WithImage", op.Noun(), op.Name, own, reason))
		}
		for _, image := range op.otherImages() {
			if reason := unpullable(image, false); reason != "" {
				warnings = append(warnings, fmt.Sprintf("%s %q: the image %q %s, so whoever installs the output must set another. "+
					"Name the one that you push in the manifests", op.Noun(), op.Name, image, reason))
			}
		}
	}
	return warnings
}

func (op *Operator) otherImages() (images []string) {
	objects := slices.Clone(op.Objects)
	// Items reports a workload that cannot be converted.
	if workload, err := op.WorkloadObject(); err == nil {
		objects = append(objects, workload)
	}
	for _, o := range objects {
		imageuse.Rewrite(o, func(use imageuse.Use) string {
			if use.Certain() && use.Image != op.Container().Image && !slices.Contains(images, use.Image) {
				images = append(images, use.Image)
			}
			return use.Image
		})
	}
	return images
}

// unpullable says why a cluster cannot pull an image, or returns "". An image that the project builds is never one of Docker Hub's own.
func unpullable(image string, built bool) string {
	if wire.HasPlaceholder(image) {
		return ""
	}
	name, err := imagename.Parse(image)
	host, _, _ := strings.Cut(name.Host(), ":")
	switch {
	case err != nil:
		return "is not a name that a kubelet can pull"
	case name.Repository == "controller" || built && !strings.Contains(name.Repository, "/"):
		return "names no registry or account"
	case host == "localhost" || host == "ko.local" || host == "kind.local" || net.ParseIP(host).IsLoopback():
		return "is only on the machine that built it"
	}
	return ""
}
