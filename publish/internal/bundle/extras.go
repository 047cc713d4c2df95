package bundle

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"
)

// readChartExtras returns the files in a folder by slash-separated path, without hidden ones. Text has the same bytes on every checkout.
func readChartExtras(dir string) (map[string][]byte, error) {
	files, folder := map[string][]byte{}, os.DirFS(dir)
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if hidden || entry.IsDir() {
			return nil
		}
		data, err := fs.ReadFile(folder, name)
		if utf8.Valid(data) {
			data = bytes.ReplaceAll(bytes.TrimPrefix(data, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
		}
		files[name] = data
		return err
	})
	if err == nil && len(files) == 0 {
		err = errors.New("it has no files")
	}
	if err != nil {
		return nil, fmt.Errorf("the chart's extras in %s: %w. Name a folder with templates/, README.md or values.yaml", dir, err)
	}
	return files, nil
}
