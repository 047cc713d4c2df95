// Package workload is the things that a run supervises: an operator, a Go app, an executable,
// a container, an external service and a prerequisite. Each implements supervisor.Workload.
package workload

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/process"
	"github.com/operatorhost/operatorhost/internal/progress"
)

const (
	readyTimeout = 2 * time.Minute
	// unprobedDelay is how long a process with no probe must live to count as ready.
	unprobedDelay = 500 * time.Millisecond
)

// child is what the instances that are a process or a container have in common.
type child struct {
	process.Child
	output  *event.Lines
	started time.Time
	grace   time.Duration
	report  *progress.Resource
}

// lasted stands in for a probe.
func (c *child) lasted() error {
	if time.Since(c.started) < unprobedDelay {
		return errors.New("it has only just started")
	}
	return nil
}

// notSuspended finds a frozen process even if it has no probe.
func (c *child) notSuspended() error {
	if c.PID() != 0 && process.Suspended(c.PID()) {
		return fmt.Errorf("its process is suspended: resume it with \"kill -CONT %d\", or restart it", c.PID())
	}
	return nil
}

// exitError describes the end of a process that nobody stopped.
func (c *child) exitError(wasReady bool) error {
	text := "it stopped before it was ready: "
	if wasReady {
		text = "it stopped: "
	}
	if err := c.Wait(); err != nil {
		text += err.Error()
	} else {
		text += "exit status 0"
	}
	return errors.New(text + progress.Tail(c.output.Tail()))
}

// Stop is SIGTERM, the grace period, then the whole group.
func (c *child) Stop() {
	grace := c.grace
	if c.notSuspended() != nil {
		// A suspended process would not see the signal.
		grace = 0
	}
	if killed := c.Child.Stop(grace); killed && grace > 0 {
		c.report.Warnf("%s did not stop within its grace period of %s, and was killed", c.report, grace)
	}
	c.output.Tail()
}

// withoutParameters is for a child's environment. A child gets the parameters that it is given, not all that the user has set.
func withoutParameters(env []string) []string {
	return slices.DeleteFunc(env, func(v string) bool { return strings.HasPrefix(v, "APPHOST_PARAM_") })
}

// local is the part of a version that has nothing in a cluster.
type local struct{}

func (local) Install(context.Context) error    { return nil }
func (local) Activate(context.Context) error   { return nil }
func (local) Deactivate(context.Context) error { return nil }

// elsewhere is an instance that has no process on this machine. It is ready once Start has returned.
type elsewhere struct {
	// check is nil if nothing checks its health.
	check func(context.Context) error
}

func (r elsewhere) Describe(status *event.Resource) { status.Probed = r.check != nil }
func (elsewhere) Ready(context.Context) error       { return nil }
func (elsewhere) ReadyTimeout() time.Duration       { return 0 }
func (elsewhere) Done() <-chan struct{}             { return nil }
func (elsewhere) Failure(bool) error                { return nil }
func (elsewhere) Stop()                             {}

func (r elsewhere) Health(ctx context.Context) error {
	if r.check == nil {
		return nil
	}
	return r.check(ctx)
}
