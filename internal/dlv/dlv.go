// Package dlv knows where Delve's program is on this machine.
package dlv

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/store"
)

// What is built for a user who has none.
const (
	Package = "github.com/go-delve/delve/cmd/dlv"
	Version = "v1.27.2"
)

// Cached is where our own build goes.
func Cached() string {
	path := filepath.Join(store.CacheDir(), "delve", Version, "dlv")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	return path
}

// Installed returns the dlv on PATH, in GOBIN, in GOPATH or in our cache, or "".
func Installed(ctx context.Context) string {
	if path, err := exec.LookPath("dlv"); err == nil {
		return path
	}
	var places []string
	if out, err := gobuild.Go(ctx, os.TempDir(), nil, "env", "GOBIN", "GOPATH"); err == nil {
		bin, roots, _ := strings.Cut(string(out), "\n")
		if bin != "" {
			places = append(places, filepath.Join(bin, "dlv"))
		}
		for _, root := range filepath.SplitList(strings.TrimSpace(roots)) {
			places = append(places, filepath.Join(root, "bin", "dlv"))
		}
	}
	for _, place := range append(places, Cached()) {
		if path, err := exec.LookPath(place); err == nil {
			return path
		}
	}
	return ""
}
