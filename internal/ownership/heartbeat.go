package ownership

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/client-go/util/retry"
)

func (l *lease) heartbeat(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(checkInterval):
		}
		l.beat(ctx)
	}
}

// beat checks that the Lease is still the run's, and renews it when that is due. It never creates one.
func (l *lease) beat(ctx context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.uid == "" || l.status.lost() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		current, err := l.read(ctx)
		// The monotonic clock stands still while a laptop sleeps, and the wall clock can be set back.
		due := max(time.Since(l.renewed), time.Since(l.renewed.Round(0))) >= renewInterval
		if err != nil || l.status.lost() || !due {
			return err
		}
		return l.put(ctx, current, current)
	})
	if err != nil {
		err = fmt.Errorf("renewing the run's Lease in the namespace %q: %w", l.namespace, err)
	}
	l.status.report(err)
}

// leaseStatus has a lock of its own, so that reading it never waits for a request.
type leaseStatus struct {
	changed chan struct{}

	mu  sync.Mutex
	err error
}

func (s *leaseStatus) get() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

func (s *leaseStatus) lost() bool { return errors.Is(s.get(), ErrLeaseLost) }

// report records how a check went. A loss stands until set clears it. Callers hold the lease's lock.
func (s *leaseStatus) report(err error) {
	if !s.lost() {
		s.set(err)
	}
}

func (s *leaseStatus) set(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	changed := (s.err == nil) != (err == nil) || errors.Is(s.err, ErrLeaseLost) != errors.Is(err, ErrLeaseLost)
	s.err = err
	if changed {
		select {
		case s.changed <- struct{}{}:
		default:
		}
	}
}
