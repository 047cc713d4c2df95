package image

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/operatorhost/operatorhost/internal/process"
)

// FromEngine takes an image from this machine's container engine, and never pulls one. It keeps the last export in dir.
// An image that is going to be pushed needs its digest, which takes compressing it.
func FromEngine(ctx context.Context, ref, dir string, archs []string, pushed bool) (*Image, error) {
	archive, err := export(ctx, ref, dir)
	if err != nil {
		return nil, err
	}
	img, err := tarball.ImageFromPath(archive, nil)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", archive, err)
	}
	config, err := img.ConfigFile()
	if err != nil {
		return nil, err
	}
	if config.OS != "linux" || !slices.Contains(archs, config.Architecture) {
		return nil, fmt.Errorf("%s is for %s/%s, and the nodes are linux/%s: build or pull it with that --platform",
			ref, config.OS, config.Architecture, strings.Join(archs, ", linux/"))
	}
	id, err := img.ConfigName()
	if err != nil {
		return nil, err
	}
	found := &Image{Tag: id.Hex[:16], Platforms: []v1.Image{img}, exported: archive}
	if !pushed {
		return found, nil
	}
	digest, err := img.Digest()
	found.Digest = digest.String()
	return found, err
}

func export(ctx context.Context, ref, dir string) (string, error) {
	engine, id, err := findInEngines(ctx, ref)
	if err != nil {
		return "", err
	}
	archive := filepath.Join(dir, strings.TrimPrefix(id, "sha256:")+".tar")
	if _, err := os.Stat(archive); err == nil {
		return archive, nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	earlier, _ := os.ReadDir(dir)
	for _, entry := range earlier {
		if strings.HasSuffix(entry.Name(), ".tar") {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	scratch, err := process.NewTempDir(dir, "export")
	if err != nil {
		return "", err
	}
	partial := filepath.Join(scratch.Path, "image")
	if _, err = runEngine(ctx, engine, "save", "--output", partial, "--", ref); err == nil {
		err = os.Rename(partial, archive)
	}
	return archive, errors.Join(err, scratch.Remove())
}

// findInEngines returns the first engine that has the image, and the image's ID there.
func findInEngines(ctx context.Context, ref string) (engine, id string, err error) {
	var failures []error
	for _, engine := range []string{"docker", "podman", "nerdctl"} {
		if _, err := exec.LookPath(engine); err != nil {
			continue
		}
		id, err := runEngine(ctx, engine, "image", "inspect", "--format={{.Id}}", "--", ref)
		if err == nil {
			return engine, id, nil
		}
		failures = append(failures, err)
	}
	if len(failures) == 0 {
		return "", "", fmt.Errorf("%s must come from Docker, Podman or nerdctl, and none is on PATH: install one", ref)
	}
	return "", "", fmt.Errorf("this machine's engine does not give %s, so build or pull it first: %w", ref, errors.Join(failures...))
}

func runEngine(ctx context.Context, engine string, args ...string) (string, error) {
	cmd := exec.Command(engine, args...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := process.Run(ctx, cmd); err != nil {
		return "", fmt.Errorf("%s %s: %w: %s", engine, args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSpace(stdout.String()), nil
}

// retag copies an engine's export under another name. The tarball package would compress every layer to do that.
func retag(from, to, name string) (err error) {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, out.Close()) }()
	r, w := tar.NewReader(in), tar.NewWriter(out)
	for {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return w.Close()
		} else if err != nil {
			return err
		}
		var content io.Reader = r
		switch header.Name {
		case "index.json", "oci-layout", "repositories":
			// These hold the old name too, and an importer prefers them.
			continue
		case "manifest.json":
			data, err := renamed(r, name)
			if err != nil {
				return fmt.Errorf("reading %s: %w", from, err)
			}
			header.Size, content = int64(len(data)), bytes.NewReader(data)
		}
		if err := w.WriteHeader(header); err != nil {
			return err
		}
		if _, err := io.CopyN(w, content, header.Size); err != nil {
			return err
		}
	}
}

func renamed(r io.Reader, name string) ([]byte, error) {
	var manifest tarball.Manifest
	if err := json.NewDecoder(r).Decode(&manifest); err != nil {
		return nil, err
	}
	for i := range manifest {
		manifest[i].RepoTags = []string{name}
	}
	return json.Marshal(manifest)
}
