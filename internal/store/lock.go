package store

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// Life is a lock file by which a process shows that it is alive. The kernel releases it however the process ends.
type Life struct{ lock *flock.Flock }

// Hold takes the lock in a file, which it creates. It waits for another holder, so a caller that may have one asks IsHeld first.
func Hold(path string) (*Life, error) {
	lock := flock.New(path)
	if err := lock.Lock(); err != nil {
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	return &Life{lock}, nil
}

// Release gives the lock up and leaves the file. It may be called again, and on nil.
func (l *Life) Release() {
	if l != nil {
		_ = l.lock.Close()
	}
}

// IsHeld reports whether the holder of a lock file is alive, and changes nothing. The error for a missing file is fs.ErrNotExist.
func IsHeld(path string) (bool, error) {
	// A shared lock keeps two who ask at once from taking each other for the holder.
	probe := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return err == nil && !free, err
}

// Lock makes processes take turns. If it has to wait, it calls announce first, and what that returns afterwards.
func Lock(ctx context.Context, path string, announce func() (done func(error) error)) (unlock func(), err error) {
	lock := flock.New(path)
	locked, err := lock.TryLock()
	if err == nil && !locked {
		done := announce()
		_, err = lock.TryLockContext(ctx, 200*time.Millisecond)
		err = done(err)
	}
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	return func() { _ = lock.Close() }, nil
}
