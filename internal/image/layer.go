package image

import (
	"archive/tar"
	"bytes"
	"io"
	"maps"
	"path"
	"slices"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// file is an entry of a layer, at an absolute path.
type file struct {
	path   string
	mode   int64
	owner  int
	folder bool
	data   []byte
	// link is the target of a symbolic link.
	link string
}

// withFolders adds the folders that no layer has yet to the first that needs them.
func withFolders(layers [][]file) {
	present := map[string]bool{"/": true}
	for i, files := range layers {
		for _, f := range files {
			present[f.path] = true
		}
		for _, f := range files {
			for dir := path.Dir(f.path); !present[dir]; dir = path.Dir(dir) {
				present[dir] = true
				layers[i] = append(layers[i], file{path: dir, mode: 0o755, folder: true})
			}
		}
	}
}

// layer packs the files in an order and with times that never vary. Of two at one path, the later counts.
func layer(files []file, mediaType types.MediaType) (v1.Layer, error) {
	entries := map[string]file{}
	for _, f := range files {
		entries[f.path] = f
	}
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		f := entries[name]
		header := &tar.Header{
			Typeflag: tar.TypeReg, Name: name[1:], Size: int64(len(f.data)),
			Mode: f.mode, Uid: f.owner, Gid: f.owner, ModTime: time.Unix(0, 0),
		}
		if f.folder {
			header.Typeflag, header.Name = tar.TypeDir, header.Name+"/"
		}
		if f.link != "" {
			header.Typeflag, header.Linkname = tar.TypeSymlink, f.link
		}
		if err := w.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := w.Write(f.data); err != nil {
			return nil, err
		}
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	if mediaType == types.DockerUncompressedLayer {
		return static.NewLayer(archive.Bytes(), mediaType), nil
	}
	return tarball.LayerFromOpener(func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(archive.Bytes())), nil
	}, tarball.WithCompressedCaching, tarball.WithMediaType(mediaType))
}
