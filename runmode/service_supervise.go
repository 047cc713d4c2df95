package runmode

import (
	"context"
	"fmt"
	"time"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/model"
)

func (s *service) supervise(ctx context.Context) {
	defer s.sources.close()
	s.watch(ctx)
	released := s.released(ctx)
	var check <-chan time.Time
	if s.spec.HealthPath != "" {
		check = time.Tick(healthInterval)
	}
	for ctx.Err() == nil {
		var exited <-chan struct{}
		if s.process != nil {
			exited = s.process.Done()
		}
		select {
		case <-ctx.Done():
		case <-exited:
			if s.process.Wait() == nil {
				s.stop()
				s.report(control.Completed, "")
			} else {
				s.failed(s.named(fmt.Errorf("it stopped: %w", s.process.exitError())))
			}
		case <-s.backoff.due:
			_ = s.swap(ctx)
		case <-released:
			if released = nil; s.snapshot().State == control.Waiting {
				_ = s.swap(ctx)
			}
		case <-s.sources.changes():
			s.sources.unchanged()
			_ = s.reload(ctx, false)
		case <-check:
			was, err := s.snapshot().State, s.healthy(ctx)
			if ctx.Err() == nil && ((was == control.Ready && err != nil) || was == control.Unhealthy) {
				s.reportHealth(err)
			}
		case req := <-s.requests:
			if !req.stop {
				req.done <- s.reload(ctx, true)
				continue
			}
			s.backoff.due = nil
			s.stop()
			s.report(control.Stopped, s.startHint())
			req.done <- nil
		}
	}
}

func (s *service) watch(ctx context.Context) {
	if s.spec.Kind != model.GoApp || s.run.flags.NoWatch {
		return
	}
	paths, err := gobuild.Inputs(ctx, s.buildSpec())
	if err != nil {
		paths = append(paths, s.sources.paths...)
	}
	if err := s.sources.set(paths); err != nil {
		s.run.app.Progress.Warnf("resource %q: some edits will need \"apphost restart\": %v", s.name, err)
	}
}

func (s *service) failed(err error) {
	p := s.process
	s.stop()
	s.backoff.crashed(s.node, p, err)
}

func (s *service) swap(ctx context.Context) error {
	s.backoff.due = nil
	s.countStart()
	s.stop()
	err := s.firstStart(ctx)
	if err != nil && ctx.Err() == nil {
		s.failed(err)
	}
	return err
}

// reload builds first, so that an edit that does not compile leaves the old process running.
func (s *service) reload(ctx context.Context, force bool) error {
	state := s.snapshot().State
	if s.spec.Kind == model.GoApp {
		defer s.watch(ctx)
		before := digest([]string{s.program})
		if err := s.named(s.build(ctx)); err != nil {
			if ctx.Err() == nil {
				s.run.app.Progress.Warnf("%v\nThe edit is not loaded, and it stays as it was.", err)
				s.report(state, err.Error())
			}
			return err
		}
		if !force && (before == digest([]string{s.program}) || state == control.Waiting || state == control.Stopped) {
			s.report(state, "")
			return nil
		}
	}
	s.backoff.last = 0
	return s.swap(ctx)
}
