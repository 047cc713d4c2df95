package store

import (
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Link is a path that is the same for one run after another, and leads into the folder of the run that holds it.
// The file itself stays in that folder, and so goes when the run is killed.
type Link struct {
	Path string
	lock *flock.Flock
}

// HoldLink makes path lead to target. If a live run holds the path, or the system has no links, the result's Path is target.
func HoldLink(path, target string) Link {
	lock := flock.New(path + ".held")
	if held, _ := lock.TryLock(); !held {
		return Link{Path: target}
	}
	if info, err := os.Lstat(path); err == nil && info.Mode()&os.ModeSymlink != 0 {
		_ = os.Remove(path)
	}
	if os.Symlink(filepath.Clean(target), path) != nil {
		_ = lock.Close()
		return Link{Path: target}
	}
	return Link{Path: path, lock: lock}
}

// Release removes the link.
func (l Link) Release() {
	if l.lock != nil {
		_ = os.Remove(l.Path)
		_ = l.lock.Close()
	}
}
