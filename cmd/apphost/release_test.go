//go:build unix

package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
)

func TestReleaseNeedsNoAppHost(t *testing.T) {
	t.Parallel()
	p := widget.New(t).WithWebhooks()
	p.Write("go.mod", "module example.test/gadget/v2\n\ngo 1.26\n")
	start(t, p.Dir, "release").expect(2, "one version")
	start(t, p.Dir, "release", "v1.0.0", "--registry=").expect(2, "--registry is empty", `named "widget" after its folder`)

	// The second must not take the first's files for the project's manifests.
	for _, out := range []string{"manifests", "second"} {
		start(t, p.Dir, "release", "v1.0.0", "--name=gadget", "--olm", "-o", out).expect(0, "gadget-1.0.0.tgz", "apphost.local/gadget:v1.0.0@sha256:")
	}
	first, err := os.ReadFile(filepath.Join(p.Dir, "manifests", "checksums.txt"))
	testenv.Must(t, err)
	testenv.Contains(t, p.Read("second/checksums.txt"), string(first), "images/index.json")
}
