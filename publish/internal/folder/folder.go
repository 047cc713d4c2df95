// Package folder replaces an output folder, and only one that it wrote.
package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	marker = ".apphost-output"
	format = "format: 1"
	notice = "# apphost publish wrote this folder and replaces all of it. Keep your own files elsewhere.\n"
)

// Check returns an error unless dir is missing, empty or ours.
func Check(dir string) error {
	entries, err := os.ReadDir(dir)
	if info, statErr := os.Stat(dir); statErr == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file, where publish needs a folder: move it, or choose another place with -o", dir)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("reading the output folder: %w: choose another with -o", err)
	case len(entries) == 0:
		return nil
	}
	text, err := os.ReadFile(filepath.Join(dir, marker))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s was not written by publish (it has no %s file), so it is left alone: "+
			"move it, or choose another place with -o", dir, marker)
	} else if err != nil {
		return fmt.Errorf("reading the output folder: %w", err)
	}
	for line := range strings.Lines(string(text)) {
		if strings.TrimSpace(line) == format {
			return nil
		}
	}
	return fmt.Errorf("%s is in a format that this release does not write: publish with the release that wrote it, or delete the folder",
		dir)
}

// Replace makes dir hold exactly the files, which are by slash-separated path.
// When it fails, dir is as it was.
func Replace(dir string, files map[string][]byte) error {
	if err := Check(dir); err != nil {
		return err
	}
	// A link stays, and what it leads to is replaced.
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	if err := replace(dir, files); err != nil {
		return fmt.Errorf("writing %s: %w", dir, err)
	}
	return nil
}

func replace(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	// A sibling is on the same file system, which a rename needs.
	staging, err := os.MkdirTemp(filepath.Dir(dir), ".publish-*")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	fresh := filepath.Join(staging, "new")
	if err := write(fresh, marker, []byte(notice+format+"\n")); err != nil {
		return err
	}
	for name, data := range files {
		if err := write(fresh, name, data); err != nil {
			return err
		}
	}
	if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
		return os.Rename(fresh, dir)
	}
	if exchange(fresh, dir) == nil {
		return nil
	}
	old := staging + "-old"
	if err := os.Rename(dir, old); err != nil {
		return err
	}
	if err := os.Rename(fresh, dir); err != nil {
		return errors.Join(err, os.Rename(old, dir))
	}
	return os.RemoveAll(old)
}

func write(dir, name string, data []byte) error {
	path := filepath.Join(dir, filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}
