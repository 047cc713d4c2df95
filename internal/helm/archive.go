package helm

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"path"
	"slices"
	"time"

	"helm.sh/helm/v3/pkg/registry"
)

// Archive is a packaged chart.
type Archive struct {
	Chart, Version string
	Data           []byte
}

// FileName is the name that "helm package" would give it.
func (a Archive) FileName() string { return a.Chart + "-" + a.Version + ".tgz" }

// Package gives the same bytes for the same chart, where Helm's own function stamps the time.
func Package(files Chart) (Archive, error) {
	c, err := files.load()
	if err != nil {
		return Archive{}, err
	}
	var data bytes.Buffer
	zip := gzip.NewWriter(&data)
	archive := tar.NewWriter(zip)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &tar.Header{Name: path.Join(c.Name(), name), Mode: 0o644, Size: int64(len(files[name])), ModTime: time.Unix(0, 0)}
		if err := archive.WriteHeader(header); err != nil {
			return Archive{}, err
		}
		if _, err := archive.Write(files[name]); err != nil {
			return Archive{}, err
		}
	}
	err = errors.Join(archive.Close(), zip.Close())
	return Archive{Chart: c.Name(), Version: c.Metadata.Version, Data: data.Bytes()}, err
}

// Push uploads the archive under an oci:// address, with Helm's or Docker's credentials, and returns its reference.
func (a Archive) Push(ctx context.Context, to *url.URL) (string, error) {
	bound := &http.Client{Transport: boundTransport{ctx, registry.NewTransport(false)}}
	client, err := registry.NewClient(append(plainOnLoopback(to.String()), registry.ClientOptHTTPClient(bound))...)
	if err != nil {
		return "", fmt.Errorf("reading the registry credentials: %w", err)
	}
	pushed, err := client.Push(a.Data, path.Join(to.Host, to.Path, a.Chart)+":"+a.Version,
		registry.PushOptCreationTime(time.Unix(0, 0).UTC().Format(time.RFC3339)))
	if err != nil {
		return "", fmt.Errorf("pushing %s to %s: %w: check the address, and sign in with \"docker login\" or \"helm registry login\"",
			a.FileName(), to, err)
	}
	return "oci://" + pushed.Ref + "@" + pushed.Manifest.Digest, nil
}

// plainOnLoopback speaks HTTP to a registry on this machine, as Docker does.
func plainOnLoopback(address string) []registry.ClientOption {
	if u, err := url.Parse(address); err == nil && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()) {
		return []registry.ClientOption{registry.ClientOptPlainHTTP()}
	}
	return nil
}
