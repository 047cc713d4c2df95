// Package program works out which main package is the operator, and what the project's own image puts around it.
// It reads Dockerfiles, the Makefile, and goreleaser's and ko's settings, and runs none of them.
package program

import (
	"fmt"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/model"
)

// Program is the operator's.
type Program struct {
	// Dir is the main package's folder, and Package is that relative to the project.
	Dir, Package string
	// Evidence completes the sentence "It was chosen because".
	Evidence string
	// Doubt is a warning, if another package has as good a claim.
	Doubt  string
	Layout Layout
}

// Find takes the operator's container, or nil if the manifests have none or have not been read yet.
func Find(spec model.Source, container *corev1.Container) (*Program, error) {
	if container == nil {
		container = &corev1.Container{}
	}
	tree := newTree(spec)
	builds := append(makefileBuilds(tree), releaseBuilds(tree)...)
	images := readImages(tree, builds)
	found := &Program{Evidence: "it was named"}
	if spec.Main == "" {
		var err error
		if found, err = choose(evidence{tree: tree, container: container, builds: builds, images: images}); err != nil {
			return nil, err
		}
	} else if found.Package = tree.folderOf(spec.Main); gobuild.ProgramIn(tree.path(found.Package)) != gobuild.PlainProgram {
		return nil, fmt.Errorf("%s is not a main package; the project has [%s]",
			filepath.Join(spec.Dir, spec.Main), strings.Join(tree.candidates(), ", "))
	}
	found.Dir = tree.path(found.Package)
	if gobuild.ModuleRoot(found.Dir) == "" {
		return nil, fmt.Errorf("%s is in no Go module: run \"go mod init\" in the project's folder", found.Dir)
	}
	found.Layout = layoutOf(tree, images, found.Package, container)
	return found, nil
}
