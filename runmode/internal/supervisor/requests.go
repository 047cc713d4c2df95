package supervisor

import (
	"context"
	"errors"

	"github.com/operatorhost/operatorhost/internal/event"
)

// request is an input whose sender waits for an outcome.
type request struct {
	in input
	// outcome is asked after each transition, until it says that the request is done.
	outcome func(state) (done bool, err error)
	reply   chan error
}

// errEnding answers a request that the end of the run has overtaken.
var errEnding = errors.New("the run is ending")

func (s *Supervisor) ask(ctx context.Context, in input, outcome func(state) (bool, error)) error {
	r := request{in: in, outcome: outcome, reply: make(chan error, 1)}
	select {
	case s.requests <- r:
	case <-s.ended:
		return errEnding
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	select {
	case err := <-r.reply:
		return s.report.Wrap(err)
	case <-s.ended:
		return errEnding
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// AwaitLoad returns once the workload has a first version.
func (s *Supervisor) AwaitLoad(ctx context.Context) error { return s.ask(ctx, nil, loadOutcome) }

// Install allows changes to the cluster from now on, and returns once the first version is installed.
func (s *Supervisor) Install(ctx context.Context) error {
	return s.ask(ctx, installAllowed{}, installOutcome)
}

// Hold says how to show a workload that has not been started, and why it has not.
func (s *Supervisor) Hold(ctx context.Context, as event.State, reason string) error {
	return s.ask(ctx, heldBack{as: as, reason: reason}, atOnce)
}

// Start is start-up's call. It returns once the workload is ready, and a failure is not tried again.
func (s *Supervisor) Start(ctx context.Context) error {
	return s.ask(ctx, startAllowed{awaited: true}, startOutcome)
}

// StartLater starts a workload that was held past start-up, and does not wait for it.
func (s *Supervisor) StartLater(ctx context.Context) error { return s.ask(ctx, startAllowed{}, atOnce) }

// Restart loads the source, replaces the instance or starts one, and returns once that is ready.
func (s *Supervisor) Restart(ctx context.Context) error {
	return s.ask(ctx, restartAsked{}, restartOutcome)
}

// Relaunch is Restart for the version that is installed. It reads and builds nothing.
func (s *Supervisor) Relaunch(ctx context.Context) error {
	return s.ask(ctx, relaunchAsked{}, restartOutcome)
}

// Stop ends the instance until the next Restart.
func (s *Supervisor) Stop(ctx context.Context) error { return s.ask(ctx, stopAsked{}, stopOutcome) }

// Reinstall installs the present version again, and restarts a running instance, whose caches are out of date.
func (s *Supervisor) Reinstall(ctx context.Context) error {
	return s.ask(ctx, reinstallAsked{}, reinstallOutcome)
}

func atOnce(state) (bool, error) { return true, nil }

func loadOutcome(s state) (bool, error) {
	if s.pending || s.installed {
		return true, nil
	}
	return !s.busy(), s.loadErr
}

func installOutcome(s state) (bool, error) {
	if s.installed {
		return true, nil
	}
	return !s.busy(), s.installErr
}

func startOutcome(s state) (bool, error) {
	switch {
	case s.intent == stopped:
		return true, nil
	case s.crashErr != nil:
		// A save that is being built may mend it.
		return !s.busy(), s.crashErr
	}
	return s.settled(), s.activateErr
}

func restartOutcome(s state) (bool, error) {
	switch {
	case s.restartDue || (s.busy() && s.intent != stopped):
		return false, nil
	case s.editErr() != nil:
		return true, s.editErr()
	case s.intent == stopped:
		return true, errors.New("it was stopped before it was ready")
	}
	return s.crashErr != nil || s.settled(), s.crashErr
}

func reinstallOutcome(s state) (bool, error) {
	switch {
	case !s.mayInstall || s.crashErr != nil:
		return true, s.crashErr
	case s.pending:
		return false, nil
	}
	// A prerequisite is installed by its start.
	return s.installErr != nil || (s.startDue == noCause && s.job != startJob), s.installErr
}

func stopOutcome(s state) (bool, error) {
	if s.intent != stopped {
		return true, errors.New("it was started again meanwhile")
	}
	return s.gone(), s.stopErr
}

// settled reports whether the last start has come to its end.
func (s state) settled() bool {
	return s.startDue == noCause && s.job == noJob && (s.phase == up || s.completed)
}
