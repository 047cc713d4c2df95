package embedded

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// tempDir is a folder that a later run removes if this process is killed.
// Windows refuses to delete an open file, so an open marker shows that it is in use.
type tempDir struct {
	path   string
	marker *os.File
}

const (
	tempPrefix = "apphost-cluster-"
	markerName = "in-use"
)

func newTempDir() (*tempDir, error) {
	entries, _ := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		old := filepath.Join(os.TempDir(), entry.Name())
		if strings.HasPrefix(entry.Name(), tempPrefix) && os.Remove(filepath.Join(old, markerName)) == nil {
			_ = os.RemoveAll(old)
		}
	}
	path, err := os.MkdirTemp("", tempPrefix)
	if err != nil {
		return nil, err
	}
	marker, err := os.Create(filepath.Join(path, markerName))
	if err != nil {
		_ = os.Remove(path)
		return nil, err
	}
	return &tempDir{path: path, marker: marker}, nil
}

func (d *tempDir) shareWith(*exec.Cmd) {}

func (d *tempDir) remove() error {
	_ = d.marker.Close()
	return os.RemoveAll(d.path)
}
