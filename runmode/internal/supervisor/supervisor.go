package supervisor

import (
	"context"
	"slices"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/progress"
)

// Supervisor runs the state machine for one workload. Its methods are safe for concurrent use.
type Supervisor struct {
	report   *progress.Resource
	requests chan request
	// ended is closed when Run has returned.
	ended chan struct{}

	// The rest belongs to Run's goroutine.
	state   state
	waiting []request
	worker  *worker
	view    view
}

// New publishes the workload's first status, of which declared is the part that never changes.
func New(workload Workload, declared event.Resource, report *progress.Resource) *Supervisor {
	s := &Supervisor{
		report: report, requests: make(chan request), ended: make(chan struct{}),
		worker: newWorker(workload), view: view{report: report, declared: declared},
	}
	s.view.publish(s.state, nil, nil)
	return s
}

// Run loads the workload and supervises it until ctx ends. It leaves the instance running, for Close.
func (s *Supervisor) Run(ctx context.Context) {
	defer close(s.ended)
	defer s.view.endStart(context.Canceled)
	defer s.worker.wait()
	s.step(ctx, saved{})
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-s.worker.workload.Saves():
			s.step(ctx, saved{})
		case r := <-s.requests:
			s.waiting = append(s.waiting, r)
			s.step(ctx, r.in)
		case result := <-s.worker.results:
			s.step(ctx, result())
		}
	}
}

// step takes in one input, which may be nil.
func (s *Supervisor) step(ctx context.Context, in input) {
	if ctx.Err() != nil {
		return
	}
	before := s.state
	var actions []action
	s.state, actions = next(before, in)
	s.view.followStart(before, s.state)
	for _, a := range actions {
		s.view.tell(a)
		s.worker.do(ctx, a)
	}
	s.worker.versions.prune()
	s.view.publish(s.state, s.worker.versions.shown(), s.worker.instance)
	s.waiting = slices.DeleteFunc(s.waiting, func(r request) bool {
		done, err := r.outcome(s.state)
		if done {
			r.reply <- err
		}
		return done
	})
}

// Close stops the instance. It is for teardown, after Run has returned.
func (s *Supervisor) Close() {
	if s.worker.instance != nil {
		s.worker.instance.Stop()
		s.worker.instance = nil
	}
	s.view.publishEnded()
}
