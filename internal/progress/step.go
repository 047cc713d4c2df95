package progress

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
)

// Step is a task that takes long enough to be announced.
type Step struct {
	reporter        *Reporter
	id              int64
	title, resource string
	started         time.Time

	mu       sync.Mutex
	detailed time.Time
	// hidden is set for a LongStep until it has turned out to be long.
	hidden bool
}

// Step announces a task, such as "Pulling the image". End it with Done.
func (r *Reporter) Step(format string, args ...any) *Step {
	return r.step(fmt.Sprintf(format, args...), "")
}

// longTime is how long a LongStep stays hidden.
const longTime = time.Second

// LongStep is for a task that is usually over at once. It is announced only if it has a Detail to give after a second.
func (r *Reporter) LongStep(format string, args ...any) *Step {
	s := r.newStep(fmt.Sprintf(format, args...), "")
	s.hidden = true
	return s
}

func (r *Reporter) step(title, resource string) *Step {
	s := r.newStep(title, resource)
	s.emit(event.StepBegun, "")
	return s
}

func (r *Reporter) newStep(title, resource string) *Step {
	s := &Step{reporter: r, title: title, resource: resource, started: time.Now()}
	if r != nil {
		s.id = r.steps.Add(1)
	}
	return s
}

// detailInterval keeps a progress bar from filling the journal.
const detailInterval = 250 * time.Millisecond

// Detail says how far the step has come.
func (s *Step) Detail(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hidden && time.Since(s.started) >= longTime {
		s.hidden = false
		s.emit(event.StepBegun, "")
	}
	if !s.hidden && time.Since(s.detailed) >= detailInterval {
		s.detailed = time.Now()
		s.emit(event.StepProgress, fmt.Sprintf(format, args...))
	}
}

// Done ends the step and returns err, which is the caller's to report.
func (s *Step) Done(err error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.hidden:
	case err == nil:
		s.emit(event.StepDone, "")
	case errors.Is(err, context.Canceled):
		s.emit(event.StepCancelled, "")
	default:
		s.emit(event.StepFailed, "")
	}
	return err
}

func (s *Step) emit(outcome event.Outcome, detail string) {
	step := &event.Step{ID: s.id, Outcome: outcome, Detail: detail}
	if outcome != event.StepBegun {
		step.Seconds = time.Since(s.started).Seconds()
	}
	s.reporter.Emit(event.Event{Type: event.TypeStep, Resource: s.resource, Text: s.title, Step: step})
}
