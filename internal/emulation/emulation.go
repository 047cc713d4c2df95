// Package emulation knows the versions of Kubernetes that the control plane can act as.
package emulation

import (
	"errors"
	"slices"
	"strings"
)

const (
	// Newest is the version that the control plane is built from. It reaches three minor versions back.
	Newest = "1.37"
	oldest = "1.34"
	// Range is for messages.
	Range = oldest + " to " + Newest
)

var versions = []string{oldest, "1.35", "1.36", Newest}

// Parse returns a minor version such as "1.34". It accepts a "v" before it, and no patch version, which cannot be emulated.
func Parse(version string) (string, error) {
	minor := strings.TrimPrefix(version, "v")
	if !slices.Contains(versions, minor) {
		return "", errors.New("the version of Kubernetes must be a minor one from " + Range + ": for any other, use kind or k3s")
	}
	return minor, nil
}
