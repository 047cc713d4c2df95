//go:build unix

package kind

import (
	"os"
	"path/filepath"
	"testing"
)

// standIn puts a script alone on the PATH. It has no image, and pulls only by full name.
func standIn(t *testing.T, program, version string) {
	dir := t.TempDir()
	script := "#!/bin/sh\ncase \"$*\" in -v) echo '" + version + " version 1';; ps*|'pull -- '*.*/kindest/node@*) ;; *) exit 1;; esac\n"
	if err := os.WriteFile(filepath.Join(dir, program), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
}

func TestEveryEngineOfKindIsFound(t *testing.T) {
	for _, c := range []struct{ wanted, program, version string }{
		{"", "finch", "finch"}, {"finch", "finch", "finch"}, {"nerdctl.lima", "nerdctl.lima", "nerdctl"},
	} {
		standIn(t, c.program, c.version)
		t.Setenv("KIND_EXPERIMENTAL_PROVIDER", c.wanted)
		if e, err := findEngine(t.Context()); err != nil || e.program != c.program {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestPodmanPullsByFullName(t *testing.T) {
	standIn(t, "podman", "podman")
	const image = "kindest/node:v1@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	if err := (&engine{program: "podman"}).pull(t.Context(), image, nil); err != nil {
		t.Error(err)
	}
}
