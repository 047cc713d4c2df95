// Package format turns a bundle into the files of an output folder.
package format

import (
	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/plain"
)

// Format is one way to write a bundle. The same bundle always gives the same bytes.
type Format interface {
	// Name identifies the format in JSON.
	Name() string
	// Contents is what messages call the files.
	Contents() string
	Build(*bundle.Bundle) (Built, error)
}

// Packager is a Format whose files can also be shipped as one archive.
type Packager interface {
	Package(Files) (helm.Archive, error)
}

// Files are by slash-separated path.
type Files = map[string][]byte

// Built is a bundle in a format.
type Built struct {
	Files    Files
	Warnings []string
}

// Plain is YAML files with a kustomization.
type Plain struct{}

// Name implements Format.
func (Plain) Name() string { return "yaml" }

// Contents implements Format.
func (Plain) Contents() string { return "the manifests" }

// Build implements Format.
func (Plain) Build(b *bundle.Bundle) (Built, error) {
	files, warnings, err := plain.Build(b)
	return Built{Files: files, Warnings: warnings}, err
}
