//go:build unix

package gobuild_test

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

func TestAStoppedBuildLeavesNoWorkBehind(t *testing.T) {
	project, temp := t.TempDir(), t.TempDir()
	reached := filepath.Join(project, "reached")
	for name, text := range map[string]string{
		"go.mod":  "module example.com/slow\n\ngo 1.26\n",
		"main.go": "package main\n\nfunc main() {}\n",
		// The go command calls this in place of the compiler, once it has made its work folder.
		"tool.sh": "touch '" + reached + "'; exec sleep 600\n",
	} {
		testenv.Must(t, os.WriteFile(filepath.Join(project, name), []byte(text), 0o600))
	}
	for _, variable := range []string{"TMPDIR", "GOTMPDIR"} {
		t.Setenv(variable, temp)
		ctx, stop := context.WithCancel(t.Context())
		var build sync.WaitGroup
		build.Go(func() {
			flags := []string{"-toolexec=sh " + filepath.Join(project, "tool.sh")}
			_ = gobuild.Build(ctx, gobuild.Spec{Dir: project, Output: os.DevNull, Flags: flags})
		})
		testenv.Eventually(t, "the build to begin", func() error { return os.Remove(reached) })
		if work, _ := os.ReadDir(temp); len(work) == 0 {
			t.Errorf("the build does not work in %s", variable)
		}
		stop()
		build.Wait()
		if left, _ := os.ReadDir(temp); len(left) > 0 {
			t.Errorf("%s is left in %s", left[0].Name(), variable)
		}
		_ = os.Remove(reached)
	}
}
