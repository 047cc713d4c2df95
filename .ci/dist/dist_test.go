package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"testing"

	"github.com/operatorhost/operatorhost/internal/testenv"
)

func TestWindowsGetsAZip(t *testing.T) {
	data, extension, err := pack("windows", []file{{"apphost.exe", 0o755, []byte("program")}})
	testenv.Must(t, err)
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	testenv.Must(t, err)
	if program, err := fs.ReadFile(archive, "apphost.exe"); extension != ".zip" || string(program) != "program" {
		t.Errorf("the %s holds %q: %v", extension, program, err)
	}
}

func TestPlatformsAreCheckedBeforeAnyBuild(t *testing.T) {
	testenv.ErrorContains(t, dist(t.TempDir(), "v1", "", []string{"linux/amd64", "linux/amd"}), `"linux/amd" is not a platform`)
	testenv.ErrorContains(t, dist(t.TempDir(), "v1", "", nil), "PLATFORMS is empty")
}
