package watch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/gobuild"
)

// files is one look at what a watched path stands for.
type files map[string]stamp

type stamp struct{ size, modified int64 }

// scan never returns nil.
func scan(path string) files {
	found := files{}
	switch info, err := os.Stat(path); {
	case err == nil && info.IsDir():
		found.addFrom(path, isInput)
	case err == nil:
		found.add(path)
		if target, err := filepath.EvalSymlinks(path); err == nil {
			found.add(target)
		}
	case strings.ContainsAny(filepath.Base(path), "*?["):
		found.addFrom(filepath.Dir(path), func(name string) bool {
			matches, _ := filepath.Match(filepath.Base(path), name)
			return matches
		})
	}
	return found
}

func (f files) addFrom(dir string, counts func(name string) bool) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !isLitter(entry.Name()) && counts(entry.Name()) {
			f.add(filepath.Join(dir, entry.Name()))
		}
	}
}

func (f files) add(file string) {
	if info, err := os.Stat(file); err == nil && !info.IsDir() {
		f[file] = stamp{size: info.Size(), modified: info.ModTime().UnixNano()}
	}
}

func isInput(name string) bool {
	return gobuild.IsSource(name) || slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

// isLitter recognises hidden files, and what editors and merge tools leave beside a file.
func isLitter(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "#") || strings.HasSuffix(name, "~") || strings.HasSuffix(name, "___") ||
		slices.Contains([]string{".swp", ".swo", ".swx", ".bak", ".orig", ".tmp"}, filepath.Ext(name))
}
