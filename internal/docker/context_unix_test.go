//go:build unix

package docker

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheContextsDaemonIsTheOneAsked(t *testing.T) {
	dir := t.TempDir()
	standIn := "#!/bin/sh\necho colima unix://" + dir + "/away.sock\n"
	if err := os.WriteFile(filepath.Join(dir, "docker"), []byte(standIn), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	t.Setenv("DOCKER_HOST", "")
	if _, err := Find(t.Context()); err == nil || !strings.Contains(err.Error(), "away.sock") {
		t.Errorf("got %v", err)
	}
}
