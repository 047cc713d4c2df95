package source

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// Program is a copy of a build's output, which no later build replaces.
type Program struct {
	Path   string
	Digest string
}

// Discard removes the copy.
func (p Program) Discard() {
	if p.Path != "" {
		_ = os.RemoveAll(filepath.Dir(p.Path))
	}
}

// outputPath is the same for every build of a resource, so that the go command can skip linking.
func outputPath(cacheDir, name string) string {
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return filepath.Join(cacheDir, "bin", name)
}

// keep copies a build's output to a new folder in dir.
func keep(output, dir string) (Program, error) {
	data, err := os.ReadFile(output)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err == nil {
		dir, err = os.MkdirTemp(dir, "")
	}
	if err != nil {
		return Program{}, err
	}
	p := Program{Path: filepath.Join(dir, filepath.Base(output)), Digest: fmt.Sprintf("%x", sha256.Sum256(data))}
	// Windows would not let the next build replace a running program under its other name.
	if runtime.GOOS != "windows" && os.Link(output, p.Path) == nil {
		return p, nil
	}
	// A process forked meanwhile would inherit the open file, and the program could not start.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return p, os.WriteFile(p.Path, data, 0o700)
}
