package project

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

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
			if ArgumentHolds(previous, word, image) {
				uses = append(uses, &words[i])
			}
			previous = word
		}
	}
	return uses
}

// ArgumentHolds reports whether an argument is --flag=IMAGE, or the image after a flag.
func ArgumentHolds(previous, argument, image string) bool {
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
