package source

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// eachFile visits a file, or the files directly in a folder.
func eachFile(path string, visit func(string, fs.FileInfo)) {
	paths := []string{path}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		paths = append(paths, filepath.Join(path, entry.Name()))
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			visit(path, info)
		}
	}
}

// digest covers the names and the contents of files.
func digest(paths []string) string {
	hash := sha256.New()
	for _, path := range paths {
		eachFile(path, func(path string, _ fs.FileInfo) {
			data, _ := os.ReadFile(path)
			fmt.Fprintf(hash, "%s %x\n", filepath.Base(path), sha256.Sum256(data))
		})
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
