package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/operatorhost/operatorhost/internal/process"
)

// RunDir is a run's private folder, for its credentials and programs. It is
// outside the project, so that no secret is ever near a commit, and it goes when the run is killed too.
type RunDir struct {
	Path string
	life *Life
	dir  *process.TempDir
}

const lockName = "lock"

func runsDir() string { return filepath.Join(CacheDir(), "live") }

// CreateRunDir makes a folder for a new run of an AppHost, and removes those of dead runs.
func CreateRunDir(appID string) (*RunDir, error) {
	d := &RunDir{}
	err := changeRuns(func() (err error) {
		removeDeadRuns()
		d.Path = filepath.Join(runsDir(), fmt.Sprintf("%s.%x", appID, time.Now().UnixMicro()))
		if d.dir, err = process.NewTempDirAt(d.Path); err != nil {
			return err
		}
		if d.life, err = Hold(filepath.Join(d.Path, lockName)); err != nil {
			_ = d.dir.Remove()
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("creating the run's folder: %w", err)
	}
	return d, nil
}

// Remove deletes the folder.
func (d *RunDir) Remove() error {
	return changeRuns(func() error {
		d.life.Release()
		return d.dir.Remove()
	})
}

// LiveRuns returns the folders of an AppHost's live runs, oldest first. It changes nothing: see RemoveDeadRuns.
func LiveRuns(appID string) ([]string, error) {
	entries, err := os.ReadDir(runsDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var live []string
	for _, entry := range entries {
		path := filepath.Join(runsDir(), entry.Name())
		if strings.HasPrefix(entry.Name(), appID+".") && isLive(path) {
			live = append(live, path)
		}
	}
	return live, err
}

// RemoveDeadRuns removes the folders that dead runs left, as at a power cut, with the credentials in them.
func RemoveDeadRuns() error {
	return changeRuns(func() error {
		removeDeadRuns()
		return nil
	})
}

func removeDeadRuns() {
	entries, _ := os.ReadDir(runsDir())
	for _, entry := range entries {
		if path := filepath.Join(runsDir(), entry.Name()); entry.IsDir() && !isLive(path) {
			_ = os.RemoveAll(path)
		}
	}
}

// isLive takes a run whose lock cannot be read for a live one, so that its folder stays.
func isLive(dir string) bool {
	held, err := IsHeld(filepath.Join(dir, lockName))
	return held || (err != nil && !errors.Is(err, fs.ErrNotExist))
}

// changeRuns keeps a folder whose lock is about to be taken from being removed as a dead run's.
func changeRuns(change func() error) error {
	if err := os.MkdirAll(runsDir(), 0o700); err != nil {
		return err
	}
	turn, err := Hold(filepath.Join(runsDir(), lockName))
	if err != nil {
		return err
	}
	defer turn.Release()
	return change()
}
