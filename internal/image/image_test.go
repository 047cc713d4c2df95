package image_test

import (
	"archive/tar"
	"bytes"
	"crypto/x509"
	"debug/elf"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/image"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func build(t *testing.T, message string) *image.Image {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module operator\n\ngo 1.26\n"), 0o644))
	check(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte("package main\n\nfunc main() { println(`"+message+"`) }\n"), 0o644))
	img, err := image.Build(t.Context(), image.Spec{Build: gobuild.Spec{Dir: dir, Scratch: t.TempDir()}, Path: "/app/manager", Archs: []string{runtime.GOARCH}}, image.Access{})
	check(t, err)
	return img
}

func TestImage(t *testing.T) {
	built := build(t, "one")
	if again, changed := build(t, "one"), build(t, "two"); again.Tag != built.Tag || again.Digest != built.Digest || changed.Tag == built.Tag {
		t.Errorf("the tag is %s, %s for the same code in another folder, and %s for other code", built.Tag, again.Tag, changed.Tag)
	}

	archive := filepath.Join(t.TempDir(), "image.tar")
	check(t, built.Save(archive, "apphost.local/operator"))
	saved, err := tarball.ImageFromPath(archive, nil)
	check(t, err)
	config, err := saved.ConfigFile()
	check(t, err)
	if c := config.Config; c.User != "65532:65532" || !slices.Equal(c.Entrypoint, []string{"/app/manager"}) || config.Architecture != runtime.GOARCH {
		t.Errorf("got user %q, entrypoint %q and architecture %q", c.User, c.Entrypoint, config.Architecture)
	}

	files, modes := map[string][]byte{}, map[string]int64{}
	flat := mutate.Extract(saved)
	defer flat.Close()
	for entries := tar.NewReader(flat); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		check(t, err)
		modes[header.Name] = header.Mode
		files[header.Name], err = io.ReadAll(entries)
		check(t, err)
	}
	if modes["tmp"] != 0o1777 || modes["app/manager"] != 0o755 {
		t.Errorf("/tmp has mode %o and the program %o", modes["tmp"], modes["app/manager"])
	}
	if !x509.NewCertPool().AppendCertsFromPEM(files["etc/ssl/certs/ca-certificates.crt"]) {
		t.Error("there are no CA roots")
	}
	_, err = time.LoadLocationFromTZData("Europe/Oslo", files["usr/share/zoneinfo/Europe/Oslo"])
	if err != nil && !bytes.Contains(files["app/manager"], []byte("Europe/Oslo")) {
		t.Errorf("there are no time zones: %v", err)
	}
	program, err := elf.NewFile(bytes.NewReader(files["app/manager"]))
	check(t, err)
	if program.Section(".interp") != nil {
		t.Error("the program is not static")
	}
}

func TestProgramPath(t *testing.T) {
	for want, container := range map[string]corev1.Container{
		"/usr/local/bin/operator": {Args: []string{"serve"}},
		"/manager":                {Command: []string{"/manager", "serve"}},
		"/usr/local/bin/manager":  {Command: []string{"manager"}},
		"/app/bin/manager":        {Command: []string{"./bin/manager"}, WorkingDir: "/app"},
		"":                        {Command: []string{"/bin/sh", "-c", "exec /manager"}},
	} {
		if got, err := image.ProgramPath(&container, "operator"); got != want || (err != nil) != (want == "") {
			t.Errorf("command %q: got %q, %v; want %q", container.Command, got, err, want)
		}
	}
}
