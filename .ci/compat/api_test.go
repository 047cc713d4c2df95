//go:build linux

package compat_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/declare"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

// exempt matches apidiff's line for the one exception: a function, or a function type, that had a parameter of an internal type.
var exempt = regexp.MustCompile(`^- \S+: changed from func\([^)]*` + regexp.QuoteMeta(declare.Module) + `/internal/`)

func TestExportedAPI(t *testing.T) {
	t.Parallel()
	root, old := testenv.Root(t), t.TempDir()
	archive := filepath.Join(t.TempDir(), "released.tar")
	if out, err := exec.Command("git", "-C", root, "archive", "-o", archive, released).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s\nIn a shallow clone, first run \"git fetch --unshallow\".", err, out)
	}
	run(t, exec.Command("tar", "-xf", archive, "-C", old))

	apidiff := func(dir string, args ...string) string {
		cmd := exec.Command(built(t, "apidiff"), append([]string{"-m"}, args...)...)
		cmd.Dir = dir
		return run(t, cmd)
	}
	api := filepath.Join(t.TempDir(), "released.api")
	apidiff(old, "-w", api, declare.Module)
	changes := apidiff(root, "-incompatible", api, declare.Module)
	// The engines' entry points have changed, so an empty report means that nothing was compared.
	testenv.Contains(t, changes, "runmode.Run: changed from")
	for line := range strings.Lines(changes) {
		if !exempt.MatchString(line) {
			t.Errorf("this breaks programs written for the release: %s", line)
		}
	}
}

// apidiff does not look into Step, which is another name for an internal type.
var _ interface {
	Detail(format string, args ...any)
	Done(err error) error
} = (*environments.Step)(nil)

func TestCommandsAndFlags(t *testing.T) {
	t.Parallel()
	lines, err := os.ReadFile("testdata/released/commands.txt")
	testenv.Must(t, err)
	empty := t.TempDir()
	for line := range strings.Lines(string(lines)) {
		command, flag, _ := strings.Cut(strings.TrimSpace(line), " ")
		// With --help the flags are parsed, and nothing is done.
		cmd := exec.Command(built(t, "apphost"), command, "--help", flag)
		cmd.Dir = empty
		testenv.Contains(t, run(t, cmd), "\n  apphost "+command+" ")
	}
}
