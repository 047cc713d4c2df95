// Package state keeps the AppHost's .apphost folder.
package state

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Name is the state folder's name, inside the AppHost's folder.
const Name = ".apphost"

const format = "1"

// Open creates the state folder of the AppHost in dir if need be, and returns its path.
func Open(dir string) (string, error) {
	path := filepath.Join(dir, Name)
	if err := os.MkdirAll(path, 0o700); err != nil {
		return "", fmt.Errorf("creating the state folder: %w", err)
	}
	formatFile := filepath.Join(path, "format")
	found, err := os.ReadFile(formatFile)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if err := WriteFile(filepath.Join(path, ".gitignore"), []byte("*\n")); err != nil {
			return "", err
		}
		return path, WriteFile(formatFile, []byte(format+"\n"))
	case err != nil:
		return "", fmt.Errorf("reading the state folder: %w", err)
	case strings.TrimSpace(string(found)) != format:
		return "", fmt.Errorf("%s has format %q and this release reads format %s: use the release that wrote it, or a newer one",
			path, strings.TrimSpace(string(found)), format)
	}
	return path, nil
}

// ID is a DNS label for the AppHost in dir, which is absolute. It names clusters, so it must never change.
func ID(dir string) string {
	sum := sha256.Sum256([]byte(dir))
	return hex.EncodeToString(sum[:5])
}

// UserDir is our folder in the user's cache.
func UserDir() string {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = filepath.Join(os.TempDir(), fmt.Sprintf("cache-%d", os.Getuid()))
	}
	return filepath.Join(cache, "operatorhost")
}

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
	if err = errors.Join(err, tmp.Close()); err == nil {
		err = os.Rename(tmp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(tmp.Name())
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}
