// Package mountns starts a program that finds files at absolute paths which this machine does not have, with no root and no write to those paths.
//
// Go cannot run code between fork and exec. So the child is first a copy of this program in a mount namespace of its own,
// which makes the mounts while it initialises and then becomes the real program. The process ID and group stay the same.
package mountns

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Mount makes a local file or folder appear at Target.
type Mount struct {
	Source, Target string
	ReadOnly       bool
}

// View is how a process's file system differs from this machine's.
type View struct {
	// Mounts are made in this order, so a folder comes before what lies in it.
	Mounts []Mount
	// Stage is an empty folder, in which the child assembles mounts. It stays empty for all others.
	Stage string
}

// Available returns why this system cannot give a process the folder target, or nil.
func Available(target string) error {
	source, err := os.MkdirTemp("", "apphost-mount-")
	if err != nil {
		return err
	}
	defer os.Remove(source)
	return View{Mounts: []Mount{{Source: source, Target: target}}, Stage: source}.Check()
}

// Hides says what a mount at target would keep from the process, or returns "".
func Hides(target string) string {
	parent, missing := nearest(target)
	if missing == "" {
		if entries, err := os.ReadDir(parent); err == nil && len(entries) == 0 {
			return ""
		}
		return "this machine's own " + target
	}
	// The process gets a copy of the parent's list of entries, which is no good for a folder that is in daily use.
	home, _ := os.UserHomeDir()
	inUse := slices.ContainsFunc([]string{home, "/proc", "/sys", "/dev"}, func(dir string) bool {
		return len(dir) > 1 && strings.HasPrefix(parent+"/", dir+"/")
	})
	if info, err := os.Stat(parent); err != nil || !info.IsDir() || info.Mode()&0o002 != 0 || inUse {
		return "what changes in this machine's " + parent
	}
	return ""
}

// nearest splits a path into the longest part that exists, with its links resolved, and the rest.
func nearest(path string) (existing, missing string) {
	for {
		resolved, err := filepath.EvalSymlinks(path)
		if err == nil {
			return resolved, missing
		}
		if path == filepath.Dir(path) {
			return path, missing
		}
		path, missing = filepath.Dir(path), filepath.Join(filepath.Base(path), missing)
	}
}
