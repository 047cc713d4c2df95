package model

import (
	"fmt"
	"slices"
	"strings"
)

// Image is how an operator's image is made.
type Image struct {
	// Prebuilt is deployed in place of a build.
	Prebuilt string
	// Base is empty for the built-in base.
	Base string
	// Archs are empty for those of the cluster's nodes.
	Archs   []string
	WorkDir string
	Files   []ImageFiles
}

// ImageFiles is a file or a folder to copy into an image.
type ImageFiles struct {
	// From may be relative to the project's folder, and To to the working directory.
	From, To string
}

var knownArchs = []string{"amd64", "arm64", "ppc64le", "s390x"}

// ArchsOf turns platforms, such as "linux/arm64", into Go's names for their architectures.
func ArchsOf(platforms []string) ([]string, error) {
	var archs []string
	for _, platform := range platforms {
		archs = append(archs, strings.TrimPrefix(platform, "linux/"))
	}
	if len(archs) == 0 || slices.ContainsFunc(archs, func(arch string) bool { return !slices.Contains(knownArchs, arch) }) {
		return nil, fmt.Errorf("choose among linux/%s", strings.Join(knownArchs, ", linux/"))
	}
	slices.Sort(archs)
	return slices.Compact(archs), nil
}
