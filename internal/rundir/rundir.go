// Package rundir gives each run a private folder for its credentials and
// programs. It is outside the project, so that no secret is ever near a commit.
package rundir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/operatorhost/operatorhost/internal/state"
)

// Dir is the folder of a run in this process.
type Dir struct {
	Path string
	lock *flock.Flock
}

func base() string { return filepath.Join(state.UserDir(), "live") }

// Create makes a folder for a new run of an AppHost, and removes those of dead runs.
func Create(appID string) (*Dir, error) {
	if err := os.MkdirAll(base(), 0o700); err != nil {
		return nil, fmt.Errorf("creating the run's folder: %w", err)
	}
	var d *Dir
	err := exclusively(func() error {
		sweep()
		path := filepath.Join(base(), fmt.Sprintf("%s.%x", appID, time.Now().UnixMicro()))
		if err := os.Mkdir(path, 0o700); err != nil {
			return err
		}
		d = &Dir{Path: path, lock: flock.New(filepath.Join(path, "lock"))}
		return d.lock.Lock()
	})
	if err != nil {
		return nil, fmt.Errorf("creating the run's folder: %w", err)
	}
	return d, nil
}

// Remove deletes the folder.
func (d *Dir) Remove() error {
	return exclusively(func() error { return errors.Join(d.lock.Close(), os.RemoveAll(d.Path)) })
}

// Live removes the folders of dead runs and returns those of an AppHost's live ones, oldest first.
func Live(appID string) ([]string, error) {
	if _, err := os.Stat(base()); os.IsNotExist(err) {
		return nil, nil
	}
	var live []string
	err := exclusively(func() error {
		for _, path := range sweep() {
			if matches, _ := filepath.Match(appID+".*", filepath.Base(path)); matches {
				live = append(live, path)
			}
		}
		return nil
	})
	return live, err
}

// exclusively keeps a sweep from seeing a folder whose lock is about to be taken.
func exclusively(do func() error) error {
	lock := flock.New(filepath.Join(base(), "lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return do()
}

func sweep() (live []string) {
	entries, _ := os.ReadDir(base())
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		path := filepath.Join(base(), entry.Name())
		lock := flock.New(filepath.Join(path, "lock"))
		free, _ := lock.TryLock()
		_ = lock.Close()
		if free {
			_ = os.RemoveAll(path)
		} else {
			live = append(live, path)
		}
	}
	return live
}
