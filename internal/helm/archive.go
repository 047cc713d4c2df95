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
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote/errcode"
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
// It never replaces a version that is there.
func (a Archive) Push(ctx context.Context, to *url.URL) (string, error) {
	if ref, err := a.Find(ctx, to); ref != "" || err != nil {
		return ref, err
	}
	client, err := registryClient(ctx, to)
	if err != nil {
		return "", err
	}
	pushed, err := client.Push(a.Data, a.reference(to), registry.PushOptCreationTime(time.Unix(0, 0).UTC().Format(time.RFC3339)))
	if err != nil {
		return "", fmt.Errorf("pushing %s to %s: %w: %s", a.FileName(), to, err, pushAdvice)
	}
	return "oci://" + pushed.Ref + "@" + pushed.Manifest.Digest, nil
}

const pushAdvice = `check the address, and sign in with "docker login" or "helm registry login"`

// Find returns the archive's reference if it is under the address already, and otherwise "". Its version with other content is an error.
func (a Archive) Find(ctx context.Context, at *url.URL) (string, error) {
	client, err := registryClient(ctx, at)
	if err != nil {
		return "", err
	}
	found, err := client.Pull(a.reference(at))
	switch {
	case isAbsent(err):
		return "", nil
	case err != nil:
		return "", fmt.Errorf("looking for %s at %s: %w: %s", a.FileName(), at, err, pushAdvice)
	case !bytes.Equal(found.Chart.Data, a.Data):
		return "", fmt.Errorf("oci://%s exists with other content, and a version is never overwritten: choose a new version", found.Ref)
	}
	return "oci://" + found.Ref + "@" + found.Manifest.Digest, nil
}

// isAbsent includes a refusal, which is how some registries answer a pull from a repository that does not exist yet.
// A client that really may not pull cannot push either, as a push begins by reading.
func isAbsent(err error) bool {
	refusal, refused := errors.AsType[*errcode.ErrorResponse](err)
	return errors.Is(err, errdef.ErrNotFound) ||
		refused && slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}, refusal.StatusCode)
}

func (a Archive) reference(under *url.URL) string {
	return path.Join(under.Host, under.Path, a.Chart) + ":" + a.Version
}

func registryClient(ctx context.Context, address *url.URL) (*registry.Client, error) {
	bound := &http.Client{Transport: boundTransport{ctx, registry.NewTransport(false)}}
	client, err := registry.NewClient(append(plainOnLoopback(address.String()), registry.ClientOptHTTPClient(bound))...)
	if err != nil {
		return nil, fmt.Errorf("reading the registry credentials: %w", err)
	}
	return client, nil
}

// plainOnLoopback speaks HTTP to a registry on this machine, as Docker does.
func plainOnLoopback(address string) []registry.ClientOption {
	if u, err := url.Parse(address); err == nil && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()) {
		return []registry.ClientOption{registry.ClientOptPlainHTTP()}
	}
	return nil
}
