package runmode

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/operatorhost/operatorhost/internal/control"
)

const (
	firstBackoff = 250 * time.Millisecond
	maxBackoff   = 30 * time.Second
	// steadyTime is how long a process must have lived for its crash to count as a first one.
	steadyTime = 10 * time.Second
)

// request is work for the supervisor from a second terminal.
type request struct {
	do   func(*supervisor, context.Context) error
	done chan error
}

// supervisor keeps an operator running, and up to date with its source, until the run ends.
type supervisor struct {
	*operator
	backoff time.Duration
	retry   <-chan time.Time // nil unless a restart is due
}

func (o *operator) supervise(ctx context.Context) {
	s := &supervisor{operator: o, backoff: firstBackoff}
	defer o.sources.close()
	o.watch(ctx, o.current)
	for ctx.Err() == nil {
		var exited <-chan struct{}
		if o.process != nil {
			exited = o.process.Done()
		}
		var handOver <-chan time.Time
		if o.awaitsConversion && o.process != nil {
			handOver = time.After(250 * time.Millisecond)
		}
		select {
		case <-ctx.Done():
		case <-exited:
			s.failed(o.named(fmt.Errorf("it stopped: %w", o.process.exitError())))
		case <-s.retry:
			_ = s.swap(ctx)
		case <-o.sources.changes():
			if !o.sources.unchanged() {
				_ = s.reload(ctx, false)
			}
		case req := <-o.requests:
			req.done <- req.do(s, ctx)
		case <-handOver:
			if err := o.redirectConversion(ctx); err != nil && ctx.Err() == nil {
				o.awaitsConversion = true
				o.warn(err.Error())
			}
		}
	}
}

// failed schedules another start. Nothing in the cluster changes: CRDs live as long as the run.
func (s *supervisor) failed(err error) {
	if s.process != nil && time.Since(s.process.started) > steadyTime {
		s.backoff = firstBackoff
	}
	s.stop()
	s.progress.Warnf("%v\nIt starts again in %s.", err, s.backoff)
	s.report(control.Crashed, err.Error())
	s.retry = time.After(s.backoff)
	s.backoff = min(2*s.backoff, maxBackoff)
}

// swap replaces the process, if there is one, by one of the current version.
func (s *supervisor) swap(ctx context.Context) error {
	s.retry = nil
	s.mu.Lock()
	if s.status.State != control.Waiting {
		s.status.Restarts++
	}
	s.mu.Unlock()
	s.report(control.Starting, "")
	s.stop()
	if err := s.named(s.start(ctx)); err != nil {
		if ctx.Err() == nil && !errors.Is(err, errEdited) {
			s.failed(err)
		}
		return err
	}
	return s.settled(ctx, nil)
}

// settled seeds a running operator and reports it ready. It does not stop for a fault that an edit can mend.
func (s *supervisor) settled(ctx context.Context, err error) error {
	if err == nil {
		err = s.seed(ctx)
	}
	message := ""
	if err = s.named(err); err != nil && ctx.Err() == nil {
		message = err.Error()
		s.progress.Warnf("%s", message)
	}
	s.report(control.Ready, message)
	return err
}

// reload builds first, so that an edit that does not compile leaves the old process running.
func (s *supervisor) reload(ctx context.Context, force bool) error {
	state := s.snapshot().State
	v, err := s.prepare(ctx)
	defer s.watch(ctx, v)
	if err == nil {
		err = s.named(s.install(ctx, v))
	}
	if err != nil {
		if ctx.Err() == nil {
			s.progress.Warnf("%v\nThe edit is not loaded, and the operator stays as it was.", err)
			s.report(state, err.Error())
			if state == control.Starting {
				// This edit cut the wait for the last one short.
				_ = s.swap(ctx)
			}
		}
		return err
	}
	old := s.current
	s.current = v
	defer os.RemoveAll(filepath.Dir(old.program))
	switch {
	case !force && (state == control.Waiting || state == control.Stopped):
		s.report(state, "")
		return nil
	case force || state != control.Ready || v.fingerprint != old.fingerprint:
		s.backoff = firstBackoff
		return s.swap(ctx)
	}
	err = s.settled(ctx, errors.Join(s.redirectConversion(ctx), s.registerWebhooks(ctx)))
	s.progress.Infof("Operator %q is up to date, with no restart", s.Name)
	return err
}

// restart takes in edits too, which is how a run with --no-watch gets them.
func (s *supervisor) restart(ctx context.Context) error { return s.reload(ctx, true) }

// halt stops the process until the next restart. Its admission webhooks go first, or they would refuse everything meanwhile.
func (s *supervisor) halt(ctx context.Context) error {
	p := s.process
	s.process, s.retry = nil, nil
	err := s.registerWebhooks(ctx)
	s.process = p
	s.stop()
	s.report(control.Stopped, fmt.Sprintf("start it with \"apphost restart %s\"", s.Name))
	return s.named(err)
}
