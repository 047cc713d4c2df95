package image

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// Files are extra files for an image.
type Files struct {
	// Skip, if set, names what Add leaves out of a folder.
	Skip    func(path string) bool
	entries []file
}

// Add reads a file, or all that is in a folder, for an absolute path in the
// image. Links are followed. Of a file's mode, only whether it runs is kept.
func (f *Files) Add(from, to string) error { return f.add(from, to, nil) }

// Digest changes with any file's place, mode or content.
func (f *Files) Digest() string {
	hash := sha256.New()
	for _, entry := range f.entries {
		fmt.Fprintf(hash, "%q %o %x\n", entry.path, entry.mode, sha256.Sum256(entry.data))
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func (f *Files) add(from, to string, above []os.FileInfo) error {
	info, err := os.Stat(from)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular() && to == "/":
		return fmt.Errorf("%s is a file, so its place in the image must end in its name", from)
	case info.Mode().IsRegular():
		entry := file{path: to, mode: 0o644}
		if info.Mode()&0o111 != 0 {
			entry.mode = 0o755
		}
		entry.data, err = os.ReadFile(from)
		f.entries = append(f.entries, entry)
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is neither a file nor a folder: move it away", from)
	case slices.ContainsFunc(above, func(dir os.FileInfo) bool { return os.SameFile(dir, info) }):
		return fmt.Errorf("%s links to a folder that holds it: remove the link", from)
	}
	children, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	if len(children) == 0 && to != "/" {
		f.entries = append(f.entries, file{path: to, mode: 0o755, folder: true})
	}
	for _, child := range children {
		if f.Skip != nil && !child.IsDir() && f.Skip(filepath.Join(from, child.Name())) {
			continue
		}
		if err := f.add(filepath.Join(from, child.Name()), path.Join(to, child.Name()), append(above, info)); err != nil {
			return err
		}
	}
	return nil
}
