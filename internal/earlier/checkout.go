package earlier

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/operatorhost/operatorhost/internal/model"
)

// Checkout is a folder as it is now, and a folder with its earlier state.
type Checkout struct{ Present, Earlier string }

// Path returns the earlier place of an absolute path, and whether anything is there. A path outside the checkout stays as it is.
func (c Checkout) Path(path string) (earlier string, existed bool) {
	if rel, err := filepath.Rel(c.Present, path); err == nil && filepath.IsLocal(rel) {
		path = filepath.Join(c.Earlier, rel)
	}
	_, err := os.Stat(path)
	return path, err == nil
}

// Paths returns the earlier places of paths. One that did not exist yet is taken as it is now.
func (c Checkout) Paths(paths []string) []string {
	paths = slices.Clone(paths)
	for i, path := range paths {
		if earlier, existed := c.Path(path); existed {
			paths[i] = earlier
		}
	}
	return paths
}

// Source returns an operator's earlier source, with the options that the AppHost has now. Its generated files go into cache.
func (c Checkout) Source(present model.Source, cache string) (source model.Source, existed bool) {
	source = present
	source.Dir, existed = c.Path(present.Dir)
	source.CacheDir, source.ChartValueFiles = filepath.Join(cache, present.Name), c.Paths(present.ChartValueFiles)
	// With none of the named manifests left, the project's own are looked for.
	source.Manifests = nil
	for _, path := range present.Manifests {
		if earlier, existed := c.Path(path); existed {
			source.Manifests = append(source.Manifests, earlier)
		}
	}
	return source, existed
}
