package process

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// TempDir is a folder that a later run removes if this process is killed.
// Windows refuses to delete an open file, so an open marker shows that it is in use.
type TempDir struct {
	Path string

	marker *os.File
}

const markerName = "in-use"

// NewTempDir makes a folder in parent, or if that is empty in the system's temporary folder. Its name has the purpose in it.
func NewTempDir(parent, purpose string) (*TempDir, error) {
	parent, prefix := cmp.Or(parent, os.TempDir()), "apphost-"+purpose+"-"
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		old := filepath.Join(parent, entry.Name())
		if strings.HasPrefix(entry.Name(), prefix) && os.Remove(filepath.Join(old, markerName)) == nil {
			_ = os.RemoveAll(old)
		}
	}
	path, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return nil, err
	}
	marker, err := os.Create(filepath.Join(path, markerName))
	if err != nil {
		_ = os.Remove(path)
		return nil, err
	}
	return &TempDir{Path: path, marker: marker}, nil
}

// NewTempDirAt makes a folder at an absolute path. After a kill, it is for the caller's successor to remove.
func NewTempDirAt(path string) (*TempDir, error) {
	if err := os.Mkdir(path, 0o700); err != nil {
		return nil, err
	}
	return &TempDir{Path: path}, nil
}

// ShareWith has nothing to do here, as a child dies with this process.
func (d *TempDir) ShareWith(*exec.Cmd) {}

// Remove deletes the folder. It may be called again.
func (d *TempDir) Remove() error {
	_ = d.marker.Close()
	return os.RemoveAll(d.Path)
}
