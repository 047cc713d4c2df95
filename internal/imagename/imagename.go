// Package imagename checks the names of images and registries as a kubelet reads them.
package imagename

import (
	// A digest is valid only if its algorithm is linked in.
	_ "crypto/sha256"
	"fmt"
	"strings"

	"github.com/distribution/reference"
)

// Repository returns the repository of an operator under a registry's prefix.
func Repository(prefix, operator string) string {
	return strings.TrimSuffix(prefix, "/") + "/" + operator
}

// CheckPrefix refuses a prefix with no host, which would mean a push to Docker Hub that nobody asked for.
func CheckPrefix(prefix string) error {
	host, _, _ := strings.Cut(prefix, "/")
	named, err := reference.ParseNormalizedNamed(Repository(prefix, "operator"))
	if err != nil || host != "localhost" && !strings.ContainsAny(host, ".:") || !reference.IsNameOnly(named) {
		return fmt.Errorf("%q is not a registry: give a host and an optional lower-case path, "+
			"with no scheme or tag, such as registry.example.com/team", prefix)
	}
	return nil
}

// Image is a reference in the parts that a chart's values have.
type Image struct{ Repository, Tag, Digest string }

// Parse is Split for a reference that must be valid.
func Parse(image string) (Image, error) {
	if _, err := reference.ParseNormalizedNamed(image); err != nil {
		return Image{}, fmt.Errorf("%q is not an image (%w): give one such as registry.example.com/team/operator:v1", image, err)
	}
	return Split(image), nil
}

// Split keeps a reference's spelling. It does not validate, since manifests often hold a stand-in such as ko://.
func Split(image string) Image {
	var parsed Image
	parsed.Repository, parsed.Digest, _ = strings.Cut(image, "@")
	if i := strings.LastIndex(parsed.Repository, ":"); i > strings.LastIndex(parsed.Repository, "/") {
		parsed.Repository, parsed.Tag = parsed.Repository[:i], parsed.Repository[i+1:]
	}
	return parsed
}

// Host returns the registry that the name spells out, or "".
func (i Image) Host() string {
	host, _, found := strings.Cut(i.Repository, "/")
	if found && (host == "localhost" || strings.ContainsAny(host, ".:")) {
		return host
	}
	return ""
}

func (i Image) String() string {
	text := i.Repository
	if i.Tag != "" {
		text += ":" + i.Tag
	}
	if i.Digest != "" {
		text += "@" + i.Digest
	}
	return text
}
