// Package store keeps what lasts on this machine: an AppHost's state folder, our folder in the
// user's cache, the private folders of runs, and the locks that show which runs are alive.
// Other releases read the same files, so their names and places do not change.
package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
)

// CacheDir is our folder in the user's cache. It may not exist yet.
func CacheDir() string {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = fallbackCache()
	}
	return filepath.Join(cache, "operatorhost")
}

// fallbackCache is for a user with no home. It will hold programs and
// credentials, so a folder of the usual name that others can reach is passed over.
var fallbackCache = sync.OnceValue(func() string {
	dir := filepath.Join(os.TempDir(), fmt.Sprintf("cache-%d", os.Getuid()))
	_ = os.Mkdir(dir, 0o700)
	if info, err := os.Lstat(dir); err == nil && info.IsDir() && (info.Mode().Perm() == 0o700 || runtime.GOOS == "windows") {
		return dir
	}
	return dir + "-" + rand.Text()
})

// WriteFile replaces a file in one step, readable by the user alone, and creates its folder.
func WriteFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	tmp, err := os.CreateTemp(filepath.Dir(path), ".write-*")
	if err != nil {
		return err
	}
	_, err = tmp.Write(data)
	err = errors.Join(err, tmp.Close())
	if err == nil {
		err = os.Rename(tmp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(tmp.Name())
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}
