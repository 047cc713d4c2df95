// Package artifact is the seam between the release command and its formats, each of which is a package beside this one.
package artifact

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/image"
	"github.com/operatorhost/operatorhost/internal/imagename"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/chart"
	"github.com/operatorhost/operatorhost/publish/internal/since"
)

// Format makes one part of a release, in memory. The same input always gives the same bytes.
type Format interface {
	Build(*Input) (Output, error)
}

// Input is a release whose images are built.
type Input struct {
	Version  Version
	Registry Registry
	// Created is the commit's time in RFC 3339, or empty.
	Created string
	// Images are those of the operators, the Go apps and the operands.
	Images []Image
	// Chart is what is released. WithCRDs is the same, but has its CRDs even where the AppHost skips them.
	Chart, WithCRDs Chart
	// OLM has one for each operator that gets an OLM bundle.
	OLM []*bundle.Bundle
	// Comparison is nil without --from. Previous is the version that --from names, if it names an earlier one.
	Comparison *since.Comparison
	Previous   *semver.Version
}

// Chart is a chart and what it was made from. Both are pinned to the release's images.
type Chart struct {
	*chart.Chart
	Name, HelmRelease string
	Bundle            *bundle.Bundle
}

// Output is what a format adds to a release.
type Output struct {
	// Files are by slash-separated path in the release's folder.
	Files map[string][]byte
	// Images and Charts go to the registry.
	Images   []Image
	Charts   []helm.Archive
	Warnings []string
}

// Image is an image that the release names.
type Image struct {
	// Name is that of the operator, the Go app or the operand, or of the bundle.
	Name      string
	Reference imagename.Image
	// Content is nil for an image that somebody else built.
	Content *image.Image
	// Operand marks an image of pods that an operator makes.
	Operand bool
}

// Registry is the prefix of the release's images, or empty if they are not pushed.
type Registry string

// Image gives content its name and its tag in the release.
func (r Registry) Image(name string, version Version, content *image.Image) Image {
	content.Tag = version.Tag()
	reference := imagename.Image{Repository: r.Repository(name), Tag: content.Tag, Digest: content.Digest}
	return Image{Name: name, Reference: reference, Content: content}
}

// Repository is where the image of a name goes.
func (r Registry) Repository(name string) string {
	return imagename.Repository(cmp.Or(string(r), image.LocalRegistry), name)
}

// Version is a semantic version. String has no leading "v".
type Version struct {
	*semver.Version
	// Typed is as the user wrote it.
	Typed string
}

// ParseVersion takes "1.2.3" or "v1.2.3", with any prerelease and build metadata.
func ParseVersion(text string) (Version, error) {
	// It is the limit of a label's value, which the version becomes in a chart.
	const longest = 63
	parsed, err := semver.StrictNewVersion(strings.TrimPrefix(text, "v"))
	if err != nil || len(text) > longest {
		return Version{}, fmt.Errorf("the version must be a semantic one of at most %d characters, such as v1.2.3 or 1.3.0-rc.1", longest)
	}
	return Version{Version: parsed, Typed: text}, nil
}

// Tag is the version as an image's tag, which cannot hold a plus sign. Helm spells it the same way.
func (v Version) Tag() string { return strings.ReplaceAll(v.Typed, "+", "_") }
