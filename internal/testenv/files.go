package testenv

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

// ReadFolder returns the files under dir, by slash-separated path.
func ReadFolder(t testing.TB, dir string) map[string][]byte {
	t.Helper()
	files := map[string][]byte{}
	Must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path], err = os.ReadFile(filepath.Join(dir, path))
		}
		return err
	}))
	return files
}
