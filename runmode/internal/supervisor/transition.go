package supervisor

import (
	"cmp"
	"errors"
	"time"
)

const (
	firstBackoff = 250 * time.Millisecond
	maxBackoff   = 30 * time.Second
	retryDelay   = 5 * time.Second
)

// next is the state machine. It records what has happened, and then begins whatever is due.
func next(s state, in input) (state, []action) {
	t := transition{state: s}
	t.record(in)
	t.beginLoad()
	t.beginJob()
	return t.state, t.actions
}

// transition is a copy of the state while next works on it.
type transition struct {
	state
	actions []action
}

func (t *transition) do(a action) { t.actions = append(t.actions, a) }

func (t *transition) record(in input) {
	switch in := in.(type) {
	case saved:
		t.reload()
	case installAllowed:
		t.mayInstall = true
	case heldBack:
		t.heldAs, t.heldFor = in.as, in.reason
	case startAllowed:
		if t.intent == held {
			t.intent, t.startDue, t.awaited = running, firstStart, in.awaited
		}
	case restartAsked:
		// A restart takes in edits too, which is how a run that does not watch gets them.
		t.restartDue = true
		t.reload()
	case relaunchAsked:
		t.intent = running
		t.startNow(onRequest)
	case stopAsked:
		t.intent, t.startDue, t.restartDue, t.awaited = stopped, noCause, false, false
		t.crashErr, t.backingOff, t.completed = nil, false, false
		t.active = t.active || t.stopErr != nil
		t.interrupt()
	case reinstallAsked:
		t.pending = t.pending || t.installed
		t.reinstalling = t.installed
		t.interrupt()
	case loadEnded:
		t.loadEnded(in.err)
	case jobEnded:
		t.jobEnded(in)
	case becameReady:
		t.phase, t.probeErr = answering, nil
		t.probed(in.health)
	case probed:
		t.probed(in.err)
	case instanceEnded:
		t.instanceEnded(in)
	case backoffPassed:
		t.backingOff = false
	case retryPassed:
		t.pending = t.pending || passing(cmp.Or(t.installErr, t.activateErr))
	}
}

// reload gives up a load that is under way, since its source is out of date.
func (t *transition) reload() {
	if t.loading && !t.loadDue {
		t.do(action{verb: cancelLoad})
	}
	t.loadDue = true
}

// interrupt cancels the job, unless it is a stop, which its grace period bounds.
func (t *transition) interrupt() {
	if t.job != noJob && t.job != stopJob && !t.cancelled {
		t.cancelled = true
		t.do(action{verb: cancelJob})
	}
}

func (t *transition) loadEnded(err error) {
	t.loading = false
	if t.loadDue {
		return
	}
	t.loadErr = err
	if err == nil {
		t.pending = true
		t.interrupt()
		return
	}
	t.restartDue = false
	// Start-up reports the failure of a first load.
	if t.installed || t.pending {
		t.do(action{verb: tellNotLoaded, err: err})
	}
}

func (t *transition) jobEnded(in jobEnded) {
	ended, cancelled := t.job, t.cancelled
	t.job, t.cancelled = noJob, false
	switch {
	case ended == stopJob:
		t.phase, t.exited, t.probeErr, t.activateDue = down, false, nil, false
		t.stopErr = in.err
	case ended == startJob && in.err == nil:
		t.phase = launched
	case ended == startJob && cancelled && t.intent == running:
		t.startDue = afterEdit
	case ended == activateJob && cancelled:
		t.activateDue = t.phase == up
	case cancelled:
		// A cancelled install stays pending, or a newer version has taken its place.
	case ended == startJob:
		t.crash(in.err)
	case ended == installJob:
		t.installEnded(in)
	case ended == activateJob:
		t.activateEnded(in.err)
	}
}

func (t *transition) installEnded(in jobEnded) {
	t.pending = false
	if in.err != nil {
		t.notApplied(in.err, t.installed)
		t.installErr, t.restartDue = in.err, false
		return
	}
	reinstalled := t.reinstalling
	t.installed, t.reinstalling, t.installErr = true, false, nil
	if t.phase != up {
		t.activateErr = nil
	}
	switch {
	case t.restartDue && (t.loading || t.loadDue):
		// The restart is for the version that is being loaded.
	case t.restartDue:
		t.restartDue, t.intent = false, running
		t.startNow(onRequest)
	case t.intent != running || t.startDue == firstStart:
		// Nothing runs yet, and whatever starts will be of this version.
	case reinstalled:
		t.startNow(onRequest)
	case in.changed || t.crashErr != nil:
		t.startNow(afterEdit)
	case t.phase == up:
		t.activateDue = true
	}
}

// notApplied comes before the failure is recorded. With report false, start-up reports it and ends the run.
func (t *transition) notApplied(err error, report bool) {
	if !report {
		return
	}
	if passing(err) {
		t.do(action{verb: retryLater, delay: retryDelay})
	}
	switch {
	case passing(err) && passing(cmp.Or(t.installErr, t.activateErr)):
		// The user has been told at the first try.
	case t.reinstalling:
		t.do(action{verb: tellNotReinstalled, err: err})
	default:
		t.do(action{verb: tellPartlyLoaded, err: err})
	}
}

func (t *transition) startNow(why cause) {
	t.startDue, t.crashErr, t.backoff, t.backingOff = why, nil, 0, false
}

func (t *transition) activateEnded(err error) {
	_, needsEdit := errors.AsType[EditError](err)
	if err != nil && !needsEdit && t.phase == answering {
		t.exited = true
		t.crash(err)
		return
	}
	if err != nil {
		t.notApplied(err, !t.awaited)
	} else if t.phase == up {
		t.do(action{verb: tellUpToDate})
	}
	t.phase, t.activateErr, t.awaited = up, err, false
}

func (t *transition) probed(err error) {
	was := t.probeErr
	t.probeErr = err
	_, standby := errors.AsType[StandbyError](err)
	_, wasStandby := errors.AsType[StandbyError](was)
	switch {
	case standby && !wasStandby, err != nil && was == nil && t.phase != launched:
		t.do(action{verb: tellUnhealthy, err: err})
	case err == nil && was != nil && t.phase == up:
		t.do(action{verb: tellRecovered})
	}
}

func (t *transition) instanceEnded(in instanceEnded) {
	t.exited, t.probeErr = true, nil
	if t.job == activateJob {
		t.interrupt()
	}
	switch {
	case t.intent != running || t.startDue != noCause:
		// It was about to be stopped anyway.
	case in.err == nil:
		t.completed, t.awaited = true, false
	default:
		if in.steady {
			t.backoff = 0
		}
		t.crash(in.err)
	}
}

// crash schedules another start. Nothing in the cluster changes, as CRDs live as long as the run.
func (t *transition) crash(err error) {
	t.crashErr = err
	t.crashes++
	if t.awaited {
		// The failure ends the run.
		return
	}
	t.startDue, t.backingOff = afterCrash, true
	t.backoff = min(max(2*t.backoff, firstBackoff), maxBackoff)
	t.do(action{verb: tellCrashed, err: err, delay: t.backoff})
	t.do(action{verb: backOff, delay: t.backoff})
}

func (t *transition) beginLoad() {
	if t.loadDue && !t.loading {
		t.loadDue, t.loading = false, true
		t.do(action{verb: load})
	}
}

// beginJob picks the most urgent of the jobs that are due.
func (t *transition) beginJob() {
	switch {
	case t.job != noJob:
	case t.intent == stopped && (t.phase != down || t.active):
		t.job, t.active = stopJob, false
		t.do(action{verb: halt})
	case t.pending && t.mayInstall && !t.loading && !t.exited:
		t.job = installJob
		t.do(action{verb: install})
	case t.phase != down && (t.exited || t.startDue != noCause):
		t.job = stopJob
		t.do(action{verb: stop})
	case t.startDue != noCause && t.installed && !t.backingOff:
		t.starts++
		if t.startDue == afterEdit && t.starts > 1 {
			t.reloads++
		}
		t.job, t.startDue, t.completed = startJob, noCause, false
		t.crashErr, t.activateErr = nil, nil
		t.do(action{verb: start})
	case t.phase == answering || t.activateDue:
		t.job, t.activateDue, t.active = activateJob, false, true
		t.do(action{verb: activate})
	}
}
