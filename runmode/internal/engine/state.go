package engine

import (
	"context"
	"sync"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/runmode/internal/source"
)

// runState publishes the state of the run as a whole.
type runState struct {
	reporter *progress.Reporter

	mu  sync.Mutex
	run event.Run
}

func (s *runState) update(change func(*event.Run)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.run)
	published := s.run
	s.reporter.Emit(event.Event{Type: event.TypeRun, Run: &published})
}

// watchAppHost says when the run no longer matches its AppHost, which is the running program and so cannot be reloaded.
func watchAppHost(ctx context.Context, dir string, state *runState) {
	err := source.WatchAppHost(ctx, dir, func(edited bool) {
		state.update(func(r *event.Run) { r.AppHostEdited = edited })
		if edited {
			state.reporter.Warnf("the AppHost in %s has been edited, and this run goes on without the edit: stop it and run it again", dir)
		}
	})
	if err != nil {
		state.reporter.Warnf("an edit of the AppHost will not be noticed: %v", err)
	}
}
