package image

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"

	"github.com/operatorhost/operatorhost/internal/process"
)

// OCILayout returns the files of one OCI image layout that holds the images, which are by their names with a tag.
func OCILayout(images map[string]*Image) (files map[string][]byte, err error) {
	dir, err := process.NewTempDir("", "layout")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, dir.Remove()) }()
	root := dir.Path + "/images"
	written, err := layout.Write(root, empty.Index)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(images)) {
		named := layout.WithAnnotations(map[string]string{"org.opencontainers.image.ref.name": name, "io.containerd.image.name": name})
		if img := images[name]; img.index != nil {
			err = written.AppendIndex(img.index, named)
		} else {
			err = written.AppendImage(img.Platforms[0], named)
		}
		if err != nil {
			return nil, err
		}
	}
	files = map[string][]byte{}
	tree := os.DirFS(root)
	return files, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = fs.ReadFile(tree, name)
		}
		return err
	})
}
