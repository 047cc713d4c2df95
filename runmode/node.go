package runmode

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/runmode/internal/logs"
)

// member is an operator or a resource during a run. One goroutine at a time works
// on it: start-up, then its supervisor, then teardown. Others go through its node.
type member interface {
	base() *node
	// firstStart is called once all that it waits for is ready.
	firstStart(ctx context.Context) error
	// supervise keeps it running until ctx ends.
	supervise(ctx context.Context)
	close()
}

// request is work for a supervisor from a second terminal or the dashboard.
type request struct {
	stop bool // else restart
	done chan error
}

// node is a member's place among the others, and its state as they see it.
type node struct {
	run      *run
	name     string
	waits    []model.Wait
	explicit bool
	requests chan request
	// closed is closed by teardown once the member has stopped.
	closed chan struct{}

	mu      sync.Mutex
	status  control.Resource
	changed chan struct{}
}

func newNode(r *run, name, kind string, wiring model.Wiring, explicit bool) *node {
	n := &node{
		run: r, name: name, waits: wiring.Waits, explicit: explicit,
		requests: make(chan request), closed: make(chan struct{}), changed: make(chan struct{}),
		status: control.Resource{Name: name, Kind: kind, State: control.Starting, DependsOn: slices.Clone(wiring.References)},
	}
	for _, wait := range wiring.Waits {
		n.status.DependsOn = append(n.status.DependsOn, wait.Name)
	}
	slices.Sort(n.status.DependsOn)
	n.status.DependsOn = slices.Compact(n.status.DependsOn)
	return n
}

func (n *node) base() *node { return n }

func (n *node) update(change func(*control.Resource)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	change(&n.status)
	n.status.Message = n.run.app.Progress.Redact(n.status.Message)
	close(n.changed)
	n.changed = make(chan struct{})
}

func (n *node) observe() (control.Resource, <-chan struct{}) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.status, n.changed
}

func (n *node) snapshot() control.Resource {
	status, _ := n.observe()
	return status
}

// countStart marks the beginning of a start, which is a restart unless the member was waiting for its first.
func (n *node) countStart() {
	n.update(func(s *control.Resource) {
		if s.State != control.Waiting {
			s.Restarts++
		}
		s.State, s.Message = control.Starting, ""
	})
}

func (n *node) startHint() string { return fmt.Sprintf("start it with \"apphost restart %s\"", n.name) }

// output is where the member's process writes.
func (n *node) output(each func(line string)) *logs.Writer {
	return &logs.Writer{Emit: func(line string) {
		progress := n.run.app.Progress
		n.run.logs.Add(logs.Line{Source: n.name, Text: progress.Redact(line), Time: time.Now()})
		progress.Log(n.name, line)
		if each != nil {
			each(line)
		}
	}}
}

// await returns once each of the others is ready, or has completed.
func (n *node) await(ctx context.Context, waits []model.Wait) error {
	for _, wait := range waits {
		other := n.run.member(wait.Name).base()
		for {
			status, changed := other.observe()
			if status.State == control.Completed || (status.State == control.Ready && !wait.Completion) {
				break
			}
			n.update(func(s *control.Resource) {
				if s.State == control.Starting {
					s.Message = "waiting for " + wait.Name
				}
			})
			select {
			case <-changed:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
	}
	return nil
}

// heldBy names the member whose explicit start this one cannot do without, or returns "".
func (n *node) heldBy() string {
	if n.explicit {
		return n.name
	}
	for _, wait := range n.waits {
		if name := n.run.member(wait.Name).base().heldBy(); name != "" {
			return name
		}
	}
	return ""
}

// released is ready once a member that start-up left waiting for another may start. It is nil for any other.
func (n *node) released(ctx context.Context) <-chan struct{} {
	if n.explicit || n.heldBy() == "" {
		return nil
	}
	ready := make(chan struct{})
	go func() {
		if n.await(ctx, n.waits) == nil {
			close(ready)
		}
	}()
	return ready
}

// dependents are the members that wait for this one.
func (n *node) dependents() []*node {
	var found []*node
	for _, m := range n.run.members {
		if slices.ContainsFunc(m.base().waits, func(w model.Wait) bool { return w.Name == n.name }) {
			found = append(found, m.base())
		}
	}
	return found
}

// bringUp is a member's part of start-up.
func bringUp(ctx context.Context, m member) error {
	n := m.base()
	if holder := n.heldBy(); holder != "" {
		message := n.run.member(holder).base().startHint()
		if holder != n.name {
			message = fmt.Sprintf("it starts after %s; %s", holder, message)
		}
		n.run.app.Progress.Infof("%q is waiting: %s", n.name, message)
		n.update(func(s *control.Resource) { s.State, s.Message = control.Waiting, message })
		return nil
	}
	if err := n.await(ctx, n.waits); err != nil {
		return err
	}
	err := m.firstStart(ctx)
	var blocked []string
	for _, d := range n.dependents() {
		blocked = append(blocked, d.name)
	}
	if err != nil && len(blocked) > 0 {
		return fmt.Errorf("%s cannot start without %w", strings.Join(blocked, " and "), err)
	}
	return err
}

const (
	firstBackoff = 250 * time.Millisecond
	maxBackoff   = 30 * time.Second
	// steadyTime is how long a process must have lived for its crash to count as a first one.
	steadyTime = 10 * time.Second
)

// backoff spaces out restarts. Its zero value has none due.
type backoff struct {
	last time.Duration
	due  <-chan time.Time
}

// crashed reports a failure and schedules another start.
func (b *backoff) crashed(n *node, p *instance, err error) {
	if p != nil && time.Since(p.started) > steadyTime {
		b.last = 0
	}
	b.last = min(max(2*b.last, firstBackoff), maxBackoff)
	b.due = time.After(b.last)
	n.run.app.Progress.Warnf("%v\nIt starts again in %s.", err, b.last)
	n.update(func(s *control.Resource) { s.State, s.Message, s.PID = control.Crashed, err.Error(), 0 })
}
