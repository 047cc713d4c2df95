package store

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// UserKey returns a random key that only this user can read, and that lasts until the cache folder is emptied.
func UserKey() (key []byte, err error) {
	path := filepath.Join(CacheDir(), "user.key")
	// Runs take turns, so that two first ones agree.
	err = changeRuns(func() error {
		key, err = os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) || err == nil && len(key) == 0 {
			key = []byte(rand.Text())
			return WriteFile(path, key)
		}
		return err
	})
	return key, err
}
