package project

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/operatorhost/operatorhost/internal/imageuse"
	"github.com/operatorhost/operatorhost/internal/manifest"
)

// SetImage gives the operator another image, wherever the workload and the other objects name the present one.
func (p *Project) SetImage(image string) error {
	old := p.Container().Image
	if image == old {
		return nil
	}
	workload, err := manifest.From(p.Deployment, "its manifests")
	if err != nil {
		return err
	}
	for _, o := range append(slices.Concat(p.Objects, p.Configuration), workload) {
		imageuse.Rewrite(o, func(use imageuse.Use) string {
			if use.Is(old) {
				return image
			}
			return use.Image
		})
	}
	changed := &appsv1.Deployment{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(workload.Object, changed); err != nil {
		return err
	}
	p.Deployment.Spec = changed.Spec
	p.Container().Image = image
	return nil
}

// ImageUses returns a container's variables and arguments that hold an image's name, and no more than a flag before it.
func ImageUses(c *corev1.Container, image string) (uses []*string) {
	for i, variable := range c.Env {
		if settingHolds(variable.Name, variable.Value, image) {
			uses = append(uses, &c.Env[i].Value)
		}
	}
	for _, words := range [][]string{c.Command, c.Args} {
		previous := ""
		for i, word := range words {
			if argumentHolds(previous, word, image) {
				uses = append(uses, &words[i])
			}
			previous = word
		}
	}
	return uses
}

// argumentHolds reports whether an argument is --flag=IMAGE, or the image after a flag.
func argumentHolds(previous, argument, image string) bool {
	flag, value, joined := strings.Cut(argument, "=")
	if !joined {
		flag, value = previous, argument
	}
	return strings.HasPrefix(flag, "-") && settingHolds(flag, value, image)
}

// settingHolds takes a bare name, such as "manager", for the image only where the setting speaks of one.
func settingHolds(name, value, image string) bool {
	return image != "" && value == image && (strings.ContainsAny(image, "/:") || strings.Contains(strings.ToLower(name), "image"))
}
