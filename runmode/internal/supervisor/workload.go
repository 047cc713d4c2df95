// Package supervisor keeps one workload running and up to date with its source.
//
// All decisions are in next, a pure function from a state and an input to a new
// state and actions. A Supervisor's goroutine does nothing but feed it: each action
// that takes time runs in a goroutine of its own, can be cancelled, and comes back
// as an input. That is why a save or a stop always gets through.
package supervisor

import (
	"context"
	"errors"
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
)

// Workload is something that a run keeps going: an operator, a process, a container and so on.
type Workload interface {
	// Load reads and builds the source. It disturbs nothing, and may run beside a Version's methods, but not beside itself.
	Load(ctx context.Context) (Version, error)
	// Saves receives when the source has changed. It is nil for a workload that is not watched.
	Saves() <-chan struct{}
}

// Version is a workload as its source stood at one moment. Of Install, Start, Activate,
// Deactivate and an Instance's Stop, only one runs at a time, whatever the version.
type Version interface {
	// Fingerprint covers all that an instance reads only when it starts. An edit that leaves it alone needs no restart.
	Fingerprint() string
	// Describe fills in what the status shows of the version.
	Describe(status *event.Resource)
	// Install puts into the cluster what an instance needs before it starts.
	Install(ctx context.Context) error
	// Start returns without waiting for the instance to be ready. The instance outlives ctx.
	Start(ctx context.Context) (Instance, error)
	// Activate has the cluster use a ready instance. It fails with an EditError if the instance may keep running.
	Activate(ctx context.Context) error
	// Deactivate undoes Activate, before a stop that no new instance follows.
	Deactivate(ctx context.Context) error
	// Discard removes the version's files.
	Discard()
}

// Instance is one start of a version.
type Instance interface {
	// Describe fills in what the status shows of the instance.
	Describe(status *event.Resource)
	// Ready returns nil once the instance has come up, and until then says what is in the way.
	Ready(ctx context.Context) error
	// ReadyTimeout is 0 for an instance that may take any time.
	ReadyTimeout() time.Duration
	// Health is asked from then on.
	Health(ctx context.Context) error
	// Done is closed once it has exited. It is nil for an instance with no process.
	Done() <-chan struct{}
	// Failure says what was wrong with the exit, or returns nil if the instance has completed its work.
	Failure(wasReady bool) error
	// Stop ends the instance, and frees what it held. It is called once, also after an exit.
	Stop()
}

// EditError is a failure that an edit can mend, and that a restart would not.
type EditError struct{ error }

// NeedsEdit returns err as an EditError, or nil.
func NeedsEdit(err error) error {
	if err == nil {
		return nil
	}
	return EditError{err}
}

func (e EditError) Unwrap() error { return e.error }

// PassingError is a failure of Install or Activate that may go away by itself, as when the cluster is restarting.
type PassingError struct{ Err error }

func (e PassingError) Error() string { return e.Err.Error() }
func (e PassingError) Unwrap() error { return e.Err }

func passing(err error) bool {
	_, is := errors.AsType[PassingError](err)
	return is
}

// StandbyError is what Ready and Health return for an instance that is well, and waits for its turn. It may wait for any time.
type StandbyError string

func (e StandbyError) Error() string { return string(e) }
