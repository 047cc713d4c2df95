package store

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

// StateName is the state folder's name, inside the AppHost's folder.
const StateName = ".apphost"

const format = "1"

// OpenState creates the state folder of the AppHost in dir if need be, and returns its path.
func OpenState(dir string) (string, error) {
	path := filepath.Join(dir, StateName)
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

// AppID is a DNS label for the AppHost in dir, which is absolute. It names clusters, so it must never change.
func AppID(dir string) string {
	sum := sha256.Sum256([]byte(dir))
	return hex.EncodeToString(sum[:5])
}
