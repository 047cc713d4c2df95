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
}

// Step announces a task, such as "Pulling the image". End it with Done.
func (r *Reporter) Step(format string, args ...any) *Step {
	return r.step(fmt.Sprintf(format, args...), "")
}

func (r *Reporter) step(title, resource string) *Step {
	s := &Step{reporter: r, title: title, resource: resource, started: time.Now()}
	if r != nil {
		s.id = r.steps.Add(1)
	}
	s.emit(event.StepBegun, "")
	return s
}

// detailInterval keeps a progress bar from filling the journal.
const detailInterval = 250 * time.Millisecond

// Detail says how far the step has come.
func (s *Step) Detail(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.detailed) >= detailInterval {
		s.detailed = time.Now()
		s.emit(event.StepProgress, fmt.Sprintf(format, args...))
	}
}

// Done ends the step and returns err, which is the caller's to report.
func (s *Step) Done(err error) error {
	switch {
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
