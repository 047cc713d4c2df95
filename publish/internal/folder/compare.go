package folder

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Compare says how dir differs from the files. Line ends do not count, as git may change them at checkout.
func Compare(dir string, files map[string][]byte) ([]string, error) {
	var differences []string
	missing := maps.Clone(files)
	unix := func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) }
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name == marker || entry.Name() == ".DS_Store" {
			return err
		}
		want, wanted := files[name]
		found, err := os.ReadFile(filepath.Join(dir, name))
		delete(missing, name)
		if !wanted {
			differences = append(differences, name+" would be removed")
		} else if !bytes.Equal(unix(found), unix(want)) {
			differences = append(differences, name+" would change")
		}
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading %s: %w", dir, err)
	}
	for name := range missing {
		differences = append(differences, name+" is missing")
	}
	slices.Sort(differences)
	return differences, nil
}
