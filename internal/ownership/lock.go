package ownership

import (
	"os"
	"path/filepath"
	"time"

	"github.com/operatorhost/operatorhost/internal/store"
)

func lockPath(id string) string {
	return filepath.Join(store.CacheDir(), "runs", filepath.Base(id)+".lock")
}

// takeLock lets other runs on this machine ask the kernel whether this one lives.
func takeLock(id string) (*store.Life, error) {
	dir := filepath.Dir(lockPath(id))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	pruneLocks(dir)
	return store.Hold(lockPath(id))
}

// pruneLocks removes the files of dead runs whose Leases have long expired.
func pruneLocks(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			if held, known := lockHeld(path); known && !held {
				_ = os.Remove(path)
			}
		}
	}
}

// lockHeld asks the kernel whether a run lives. Only runs of this user on this machine are known.
func lockHeld(path string) (held, known bool) {
	held, err := store.IsHeld(path)
	return held, err == nil
}
