// Package folder brings an output folder up to date, and changes only files that publish wrote.
package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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
	text, err := os.ReadFile(filepath.Join(dir, markerName))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s was not written by publish (it has no %s file), so it is left alone: "+
			"move it, or choose another place with -o", dir, markerName)
	} else if err != nil {
		return fmt.Errorf("reading the output folder: %w", err)
	}
	if !parseMarker(text).knownFormat {
		return fmt.Errorf("%s is in a format that this release does not write: publish with the release that wrote it, "+
			"or choose another place with -o", dir)
	}
	return nil
}
