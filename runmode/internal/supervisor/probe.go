package supervisor

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	readyInterval  = 20 * time.Millisecond
	healthInterval = 2 * time.Second
	// confirmTime is how long a check must have been failing before that is reported.
	confirmTime = 500 * time.Millisecond
	// steadyTime is how long an instance must have lived for its crash to count as a first one.
	steadyTime = 10 * time.Second
)

// follow posts what becomes of an instance, until it exits or ctx ends.
func follow(ctx context.Context, instance Instance, post func(input)) {
	started := time.Now()
	alive, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-instance.Done():
			cancel()
		case <-alive.Done():
		}
	}()
	report := func(err error) { post(probed{err: err}) }
	err := awaitReady(alive, instance, report)
	wasReady := err == nil
	if wasReady {
		health := instance.Health(alive)
		if alive.Err() == nil {
			post(becameReady{health: health})
			Watch(alive, instance.Health, health, report)
		}
	}
	switch {
	case ctx.Err() != nil:
	case alive.Err() != nil:
		post(instanceEnded{err: instance.Failure(wasReady), steady: time.Since(started) > steadyTime})
	default:
		post(instanceEnded{err: err})
	}
}

func awaitReady(ctx context.Context, instance Instance, report func(error)) error {
	started, timeout := time.Now(), instance.ReadyTimeout()
	var results changes
	for {
		err := instance.Ready(ctx)
		if _, standby := errors.AsType[StandbyError](err); standby {
			started = time.Now()
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil:
			return nil
		case timeout > 0 && time.Since(started) > timeout:
			return fmt.Errorf("it was not ready after %s: %w", timeout, err)
		case results.add(err):
			report(err)
		}
		pause(ctx, readyInterval)
	}
}

// Watch calls check until ctx ends, and reports each result that differs from the last.
// It checks often at first, when a process that has only just come up is most likely to fail.
func Watch(ctx context.Context, check func(context.Context) error, last error, report func(error)) {
	results := changes{reported: last}
	for interval := 5 * readyInterval; pause(ctx, interval); {
		err := check(ctx)
		if ctx.Err() == nil && results.add(err) {
			report(err)
		}
		interval = min(2*interval, healthInterval)
		if err != nil && results.reported == nil {
			interval = confirmTime
		}
	}
}

// changes filters the results of a check, so that one failure alone is not reported.
type changes struct {
	reported     error
	failingSince time.Time
}

// add reports whether the result is news.
func (c *changes) add(err error) bool {
	switch {
	case err == nil:
		c.failingSince = time.Time{}
	case c.failingSince.IsZero():
		c.failingSince = time.Now()
		return false
	case time.Since(c.failingSince) < confirmTime:
		return false
	}
	if fmt.Sprint(err) == fmt.Sprint(c.reported) {
		return false
	}
	c.reported = err
	return true
}

// pause reports false if ctx ends first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
