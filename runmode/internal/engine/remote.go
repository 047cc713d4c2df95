package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/progress"
)

// remote does what a second terminal or the dashboard asks.
type remote struct {
	members  members
	reporter *progress.Reporter
	// end stops the run as a signal would.
	end func()
}

func (r remote) stop(ctx context.Context, name string) error {
	if name == "" {
		r.end()
		return nil
	}
	m, err := r.controllable(name)
	if err != nil {
		return err
	}
	return m.Stop(ctx)
}

func (r remote) restart(ctx context.Context, name string) error {
	if name == "" {
		return r.restartAll(ctx)
	}
	m, err := r.controllable(name)
	if err != nil {
		return err
	}
	return m.Restart(ctx)
}

func (r remote) controllable(name string) (*member, error) {
	status, _ := r.reporter.Journal().Status()
	found, err := control.Find(status, name)
	switch {
	case err != nil:
		return nil, err
	case found.State == event.NotStarted:
		return nil, fmt.Errorf("operator %q cannot be started: %s", name, noRunTarget)
	case !found.Controllable:
		return nil, fmt.Errorf("%q is of the kind %s, which has no process to start or stop", name, found.Kind)
	}
	return r.members.named(name), nil
}

// restartAll restarts each member after those that it waits for. It runs no task again, and starts
// nothing that must be asked for by name, since either may be something like a reset of a database.
func (r remote) restartAll(ctx context.Context) error {
	status, _ := r.reporter.Journal().Status()
	if status.Phase != event.PhaseUp {
		return fmt.Errorf("the run is %s: restart one resource by name, or try again after \"apphost wait\"", status.Phase)
	}
	controllable := r.members.where(func(m *member) bool { return m.declared.Controllable })
	left := controllable.where(func(m *member) bool {
		now, _ := status.Find(m.name())
		return m.task || now.State == event.Completed || now.State == event.Waiting || (m.explicit && now.State == event.Stopped)
	})
	if len(left) > 0 {
		advice := fmt.Sprintf("%s, which only \"apphost restart NAME\" starts", strings.Join(left.names(), ", "))
		if len(left) == len(controllable) {
			return errors.New("there is nothing to restart but " + advice)
		}
		r.reporter.Infof("Restarting all but %s", advice)
	}
	var failed sync.Map
	return r.members.inOrder(r.members.awaitedBy, func(m *member) (err error) {
		for _, awaited := range r.members.awaitedBy(m) {
			if _, found := failed.Load(awaited); found {
				err = fmt.Errorf("%s is not restarted, as it waits for %s", m.report, awaited.report)
			}
		}
		if err == nil && m.declared.Controllable && left.named(m.name()) == nil {
			err = m.Restart(ctx)
		}
		if err != nil {
			failed.Store(m, true)
		}
		return err
	})
}
