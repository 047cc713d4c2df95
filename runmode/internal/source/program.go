package source

import (
	"fmt"
	"hash/maphash"
	"io"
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
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return Program{}, err
	}
	dir, err := os.MkdirTemp(dir, "")
	if err != nil {
		return Program{}, err
	}
	p := Program{Path: filepath.Join(dir, filepath.Base(output))}
	if err := linkOrCopy(output, p.Path); err != nil {
		return p, err
	}
	p.Digest, err = digestOf(p.Path)
	return p, err
}

func linkOrCopy(from, to string) error {
	// Windows would not let the next build replace a running program under its other name.
	if runtime.GOOS != "windows" && os.Link(from, to) == nil {
		return nil
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	// A process forked meanwhile would inherit the open file, and the program could not start.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(to, data, 0o700)
}

var digestSeed = maphash.MakeSeed()

// digestOf tells this run's programs apart. It is on the way from a save to a restart, where SHA-256 takes several times as long.
func digestOf(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var hash maphash.Hash
	hash.SetSeed(digestSeed)
	_, err = io.Copy(&hash, file)
	return fmt.Sprintf("%x", hash.Sum64()), err
}
