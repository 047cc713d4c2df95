package image

import (
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
)

// OfFiles returns an image that only carries files, which are by slash-separated path from its root. Nothing runs it.
func OfFiles(files map[string][]byte, labels map[string]string) (*Image, error) {
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: "amd64", RootFS: v1.RootFS{Type: "layers"}, Config: v1.Config{Labels: labels},
	})
	if err != nil {
		return nil, err
	}
	layers := [][]file{nil}
	for name, data := range files {
		layers[0] = append(layers[0], file{path: "/" + name, mode: 0o644, data: data})
	}
	withFolders(layers)
	img, err := (&parts{base: base, layers: layers}).pack(false)
	if err != nil {
		return nil, err
	}
	digest, err := img.Digest()
	return &Image{Digest: digest.String(), Platforms: []v1.Image{img}}, err
}
