package supervisor

import (
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
)

// input is something that has happened to a workload.
type input interface{ isInput() }

// These come from the user and from the engine.
type (
	saved          struct{}
	installAllowed struct{}
	// startAllowed has no effect on a workload that the user has started or stopped meanwhile.
	startAllowed struct{ awaited bool }
	heldBack     struct {
		as     event.State
		reason string
	}
	restartAsked struct{}
	// relaunchAsked is a restart of the installed version, with no load.
	relaunchAsked struct{}
	stopAsked     struct{}
	// reinstallAsked says that the cluster may have lost what was installed.
	reinstallAsked struct{}
)

// These come from the supervisor's own goroutines.
type (
	loadEnded struct{ err error }
	// jobEnded has changed set if an installed version differs from the one that was last started.
	jobEnded struct {
		err     error
		changed bool
	}
	// becameReady has the result of the first check of health.
	becameReady struct{ health error }
	probed      struct{ err error }
	// instanceEnded has no error for an instance that has completed. Steady says that it had run for a while.
	instanceEnded struct {
		err    error
		steady bool
	}
	backoffPassed struct{}
	retryPassed   struct{}
)

func (saved) isInput()          {}
func (installAllowed) isInput() {}
func (startAllowed) isInput()   {}
func (heldBack) isInput()       {}
func (restartAsked) isInput()   {}
func (relaunchAsked) isInput()  {}
func (stopAsked) isInput()      {}
func (reinstallAsked) isInput() {}
func (loadEnded) isInput()      {}
func (jobEnded) isInput()       {}
func (becameReady) isInput()    {}
func (probed) isInput()         {}
func (instanceEnded) isInput()  {}
func (backoffPassed) isInput()  {}
func (retryPassed) isInput()    {}

// verb is what an action does.
type verb string

const (
	load       verb = "load"
	cancelLoad verb = "cancel-load"
	install    verb = "install"
	start      verb = "start"
	activate   verb = "activate"
	// stop makes way for a new instance. halt deactivates first, since none follows.
	stop      verb = "stop"
	halt      verb = "halt"
	cancelJob verb = "cancel-job"
	backOff   verb = "back-off"
	// retryLater is for an install or an activation that failed for a reason that may pass.
	retryLater verb = "retry-later"

	// The rest only tell the user.
	tellCrashed        verb = "tell-crashed"
	tellNotLoaded      verb = "tell-not-loaded"
	tellPartlyLoaded   verb = "tell-partly-loaded"
	tellUpToDate       verb = "tell-up-to-date"
	tellUnhealthy      verb = "tell-unhealthy"
	tellRecovered      verb = "tell-recovered"
	tellNotReinstalled verb = "tell-not-reinstalled"
)

// action is something that the supervisor is to do.
type action struct {
	verb  verb
	err   error
	delay time.Duration
}
