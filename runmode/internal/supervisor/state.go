package supervisor

import (
	"cmp"
	"errors"
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
)

// intent is what the workload is meant to be doing.
type intent int

const (
	// held has not been started yet.
	held intent = iota
	running
	stopped
)

// phase is how far the present instance has come.
type phase int

const (
	down phase = iota
	// launched runs, and is not ready yet.
	launched
	// answering is ready, and the cluster does not use it yet.
	answering
	up
)

// job is the one change to the cluster or the process that is under way. A load runs beside it.
type job int

const (
	noJob job = iota
	installJob
	startJob
	activateJob
	stopJob
)

// cause is why the instance is due to be started, or replaced.
type cause int

const (
	noCause cause = iota
	firstStart
	afterCrash
	afterEdit
	onRequest
)

// state is all that the supervisor knows. Its zero value is a workload of which nothing is loaded.
type state struct {
	intent intent
	// mayInstall is false until start-up allows changes to the cluster.
	mayInstall bool
	// heldAs and heldFor are the state and the message of a held workload.
	heldAs  event.State
	heldFor string

	// loadDue is set from a save until the load that sees it begins.
	loadDue, loading bool
	// pending is set while a loaded version waits to be installed.
	pending   bool
	installed bool
	// restartDue has the next install followed by a start, whatever the version's fingerprint.
	restartDue bool
	// reinstalling is restartDue for a cluster that may have lost what was installed. No failed load cancels it.
	reinstalling bool
	// These say why the last version is not in effect.
	loadErr, installErr, activateErr error

	job job
	// cancelled says that the job's failure does not count.
	cancelled bool

	phase phase
	// startDue is set until the next instance is launched. One that still runs is stopped first.
	startDue cause
	// exited says that the instance has ended by itself, and is not cleaned up yet.
	exited bool
	// activateDue has an instance that is up activated again, for a version that needed no restart.
	activateDue bool
	// active says that the cluster may be calling the workload.
	active    bool
	completed bool
	// stopErr is why the last stop left the cluster calling the workload.
	stopErr error
	// probeErr is why the instance is not ready, or not healthy.
	probeErr error
	// crashErr is set from a crash until the next start.
	crashErr error
	// backoff is the last delay after a crash, and backingOff says that it has not passed yet.
	backoff    time.Duration
	backingOff bool
	// awaited says that start-up waits for the workload, and reports a failure itself.
	awaited bool

	starts, reloads, crashes int
}

func (s state) editErr() error { return cmp.Or(s.loadErr, s.installErr, s.activateErr) }

// busy reports whether an edit is on its way in.
func (s state) busy() bool { return s.loadDue || s.loading || (s.pending && s.mayInstall) }

// gone reports whether no instance runs, none is being launched, and the cluster calls none.
func (s state) gone() bool {
	return s.phase == down && !s.active && s.job != startJob && s.job != stopJob
}

// shown returns the state and the reason that views show.
func (s state) shown() (event.State, error) {
	_, standby := errors.AsType[StandbyError](s.probeErr)
	switch {
	case s.intent == stopped && s.gone() && !s.restartDue:
		return event.Stopped, cmp.Or(s.stopErr, s.editErr())
	case s.intent == stopped && !s.restartDue:
		return event.Stopping, s.editErr()
	case !s.installed && s.heldAs != event.Completed:
		return event.Starting, s.editErr()
	case s.intent == held && !s.restartDue:
		return cmp.Or(s.heldAs, event.Starting), s.editErr()
	case s.crashErr != nil:
		return event.Crashed, errors.Join(s.editErr(), s.crashErr)
	case s.busy():
		return event.Building, nil
	case s.startDue != noCause || s.job == startJob:
		return event.Starting, s.editErr()
	case standby:
		return event.Standby, errors.Join(s.editErr(), s.probeErr)
	case !s.exited && (s.phase == launched || s.phase == answering):
		return event.Starting, errors.Join(s.editErr(), s.probeErr)
	case s.probeErr != nil:
		return event.Unhealthy, errors.Join(s.probeErr, s.editErr())
	case s.editErr() != nil:
		return event.EditFailed, s.editErr()
	case s.activateDue || s.job == activateJob:
		return event.Building, nil
	case s.completed:
		return event.Completed, nil
	}
	return event.Ready, nil
}
