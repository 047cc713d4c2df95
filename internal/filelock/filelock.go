// Package filelock makes processes take turns.
package filelock

import (
	"context"
	"fmt"
	"time"

	"github.com/gofrs/flock"

	"github.com/operatorhost/operatorhost/internal/progress"
)

// Lock takes a lock that other processes honour. If it has to wait, it announces that first.
func Lock(ctx context.Context, path string, announce func() *progress.Step) (unlock func(), err error) {
	lock := flock.New(path)
	locked, err := lock.TryLock()
	if err == nil && !locked {
		step := announce()
		_, err = lock.TryLockContext(ctx, 200*time.Millisecond)
		err = step.Done(err)
	}
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	return func() { _ = lock.Close() }, nil
}
