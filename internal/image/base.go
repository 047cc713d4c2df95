package image

import (
	"archive/zip"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/x509roots/fallback/bundle"

	"github.com/operatorhost/operatorhost/internal/gobuild"
)

const (
	// nonRoot is the user of distroless images, which most operators' manifests expect.
	nonRoot = 65532
	// user is numeric, so that the kubelet can verify runAsNonRoot.
	user      = "65532:65532"
	rootsFile = "/etc/ssl/certs/ca-certificates.crt"
)

// base is what a static Go program expects of a machine, apart from time zones.
func base() []file {
	var roots []byte
	for root := range bundle.Roots() {
		// A file cannot say that a root is trusted only up to a date.
		if root.Constraint == nil {
			roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return []file{
		{path: "/tmp", mode: 0o1777, folder: true},
		{path: "/home/nonroot", mode: 0o700, folder: true, owner: nonRoot},
		{path: "/etc/passwd", mode: 0o644,
			data: []byte("root:x:0:0:root:/root:/sbin/nologin\nnonroot:x:" + user + ":nonroot:/home/nonroot:/sbin/nologin\n")},
		{path: "/etc/group", mode: 0o644, data: fmt.Appendf(nil, "root:x:0:\nnonroot:x:%d:\n", nonRoot)},
		{path: rootsFile, mode: 0o644, data: roots},
	}
}

// timeZones returns the zone files of the Go toolchain that builds dir, if it has them.
func timeZones(ctx context.Context, dir string) ([]file, error) {
	root, err := gobuild.Go(ctx, dir, nil, "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	archive, err := zip.OpenReader(filepath.Join(strings.TrimSpace(string(root)), "lib", "time", "zoneinfo.zip"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading Go's time zones: %w", err)
	}
	defer archive.Close()
	var zones []file
	for _, entry := range archive.File {
		if entry.FileInfo().IsDir() {
			continue
		}
		data, err := fs.ReadFile(archive, entry.Name)
		if err != nil {
			return nil, fmt.Errorf("reading Go's time zones: %w", err)
		}
		zones = append(zones, file{path: "/usr/share/zoneinfo/" + entry.Name, mode: 0o644, data: data})
	}
	return zones, nil
}
