package supervisor

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/progress"
)

// view turns the supervisor's state and actions into events.
type view struct {
	report    *progress.Resource
	declared  event.Resource
	published event.Resource
	// starting is the step from a launch until the instance is up.
	starting *progress.Step
}

// StartHint says how to start a resource that is waiting or stopped.
func StartHint(name string) string { return fmt.Sprintf(`start it with "apphost restart %s"`, name) }

func (v *view) publish(s state, version Version, instance Instance) {
	status := v.declared
	if version != nil {
		version.Describe(&status)
	}
	if instance != nil && !s.exited {
		instance.Describe(&status)
	}
	status.Restarts, status.Reloads, status.Crashes = max(s.starts-1, 0), s.reloads, s.crashes
	var reason error
	status.State, reason = s.shown()
	switch {
	case reason != nil:
		status.Message = reason.Error()
	case status.State == event.Stopped:
		status.Message = StartHint(status.Name)
	case s.intent == held && !s.restartDue:
		status.Message = s.heldFor
	}
	v.emit(status)
}

func (v *view) publishEnded() {
	status := v.published
	if status.Controllable && status.State != event.Completed && status.State != event.Waiting {
		status.State, status.Message, status.PID = event.Stopped, "", 0
	}
	v.emit(status)
}

func (v *view) emit(status event.Resource) {
	if !reflect.DeepEqual(status, v.published) {
		v.published = status
		v.report.Emit(event.Event{Type: event.TypeState, Status: &status})
	}
}

// followStart begins and ends the step of a start. A workload with no process has none.
func (v *view) followStart(before, after state) {
	switch {
	case after.crashes > before.crashes:
		v.endStart(after.crashErr)
	case after.phase == up || after.completed:
		v.endStart(nil)
	case after.intent == stopped || after.startDue != noCause || after.starts > before.starts:
		v.endStart(context.Canceled)
	}
	if after.starts > before.starts && v.declared.Controllable {
		v.starting = v.report.Step("Starting")
	}
}

func (v *view) endStart(err error) {
	if v.starting != nil {
		_ = v.starting.Done(err)
		v.starting = nil
	}
}

func (v *view) tell(a action) {
	_, standby := errors.AsType[StandbyError](a.err)
	switch {
	case a.verb == tellCrashed:
		v.report.Warnf("%v\nIt starts again in %s.", v.report.Wrap(a.err), a.delay)
	case a.verb == tellNotLoaded:
		v.report.Warnf("%v\nThe edit is not loaded, and it stays as it was.", v.report.Wrap(a.err))
	case a.verb == tellPartlyLoaded:
		v.report.Warnf("%v\nThe edit is not loaded whole: the cluster may hold a part of it.", v.report.Wrap(a.err))
	case a.verb == tellNotReinstalled:
		v.report.Warnf("%v\nIt is not installed again.", v.report.Wrap(a.err))
	case a.verb == tellUnhealthy && standby:
		v.report.Warnf("%v", v.report.Wrap(a.err))
	case a.verb == tellUnhealthy:
		v.report.Warnf("%s is unhealthy: %v", v.report, a.err)
	case a.verb == tellRecovered:
		v.report.Infof("The %s is ready again", v.report)
	case a.verb == tellUpToDate && v.declared.Kind == event.KindOperator:
		v.report.Infof("Operator %q is up to date, with no restart", v.declared.Name)
	}
}
