package watch

import (
	"maps"
	"os"
	"path/filepath"
)

// folders are by path. Their information tells a folder from another that later has its path.
type folders map[string]os.FileInfo

// foldersFor returns those to watch: each path that is one, and the nearest that
// exists above each path, where it would be replaced or appear.
func foldersFor(paths map[string]files) folders {
	wanted := folders{}
	for path := range paths {
		if !wanted.add(path) && isLink(path) {
			if target, err := filepath.EvalSymlinks(path); err == nil {
				wanted.add(filepath.Dir(target))
			}
		}
		above := filepath.Dir(path)
		for !wanted.add(above) && above != filepath.Dir(above) {
			above = filepath.Dir(above)
		}
	}
	return wanted
}

// add reports whether path is a folder.
func (f folders) add(path string) bool {
	if f[path] != nil {
		return true
	}
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return false
	}
	f[path] = info
	return true
}

func (f folders) same(other folders) bool { return maps.EqualFunc(f, other, os.SameFile) }

func isLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&os.ModeSymlink != 0
}
