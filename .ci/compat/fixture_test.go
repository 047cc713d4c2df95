//go:build linux

// Package compat_test holds the present code to what the release offered and stored. "make compat" runs it.
package compat_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/internal/store"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

// released is the commit that docs/compatibility.md speaks of, and that testdata/released was recorded with.
const released = "5f679088d96f37a81e8582012ca36064bf40f69c"

// built returns a program that "make compat" has put in bin.
func built(t *testing.T, name string) string { return filepath.Join(testenv.Root(t), "bin", name) }

// workspace is a copy of the project with all that the release stored for it, and folders that stand for the user's.
type workspace struct {
	t   *testing.T
	dir string
	env []string
}

func newWorkspace(t *testing.T) workspace {
	w := workspace{t: t, dir: t.TempDir()}
	testenv.Must(t, os.CopyFS(w.path("project"), os.DirFS("testdata/project")))
	testenv.Must(t, os.CopyFS(w.path("manifests"), os.DirFS("testdata/manifests")))
	run(t, exec.Command("tar", "-xzf", "testdata/released/stored.tar.gz", "--no-same-owner", "-C", w.dir))
	run(t, exec.Command("cp", "testdata/apphost.go", w.path("project/custom/main.go")))

	// Go's folders and the compiled control plane stay the user's own.
	controlPlane := filepath.Join(store.CacheDir(), "controlplane")
	testenv.Must(t, os.MkdirAll(controlPlane, 0o700))
	testenv.Must(t, os.Symlink(controlPlane, w.path("cache/operatorhost/controlplane")))
	goCache, goEnv, _ := strings.Cut(strings.TrimSpace(run(t, exec.Command("go", "env", "GOCACHE", "GOENV"))), "\n")
	w.env = append(os.Environ(), "GOCACHE="+goCache, "GOENV="+goEnv,
		"XDG_CACHE_HOME="+w.path("cache"), "XDG_CONFIG_HOME="+w.path("config"), "KUBECONFIG="+w.path("no-kubeconfig"))
	return w
}

func (w workspace) path(name string) string { return filepath.Join(w.dir, name) }

// apphost returns a command of the present program, in the project's folder.
func (w workspace) apphost(args ...string) *exec.Cmd {
	cmd := exec.Command(built(w.t, "apphost"), args...)
	cmd.Dir, cmd.Env = w.path("project"), slices.Clone(w.env)
	return cmd
}

// run returns a command's standard output, and stops the test if it fails.
func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, &stderr, out)
	}
	return string(out)
}
