package runmode

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/control"
)

// The methods in this file answer a second terminal.

func (r *run) isUp() bool {
	select {
	case <-r.up:
		return true
	default:
		return false
	}
}

// Status implements control.Run.
func (r *run) Status() control.Status {
	status := control.Status{PID: os.Getpid(), Ready: r.isUp(), Environments: []control.Environment{}, Resources: []control.Resource{}}
	if r.dashboard != nil {
		status.Dashboard = r.dashboard.URL()
	}
	if status.Ready {
		status.Kubeconfig = r.kubeconfigPath()
		for _, c := range r.connected() {
			status.Environments = append(status.Environments, control.Environment{Name: c.env.Name, Cluster: c.Description})
		}
	}
	for _, m := range r.members {
		resource := m.base().snapshot()
		status.Ready = status.Ready && resource.State != control.Starting && resource.State != control.Crashed
		status.Resources = append(status.Resources, resource)
	}
	for _, spec := range r.app.Operators {
		if spec.Run == nil {
			status.Resources = append(status.Resources, control.Resource{Name: spec.Name, Kind: "operator", State: control.NotStarted, Message: noRunTarget})
		}
	}
	select {
	case <-r.ending:
		status.Ready = false
	default:
	}
	return status
}

// find returns the member of a name or, for "", all that can be restarted.
func (r *run) find(name string) ([]member, error) {
	if name == "" {
		return slices.DeleteFunc(slices.Clone(r.members), func(m member) bool { return !m.base().snapshot().Controllable }), nil
	}
	if m := r.member(name); m != nil {
		return []member{m}, nil
	}
	var names []string
	for _, resource := range r.Status().Resources {
		if names = append(names, resource.Name); resource.Name == name {
			return nil, fmt.Errorf("operator %q cannot be started: %s", name, noRunTarget)
		}
	}
	return nil, fmt.Errorf("the run has nothing named %q: it has %s", name, strings.Join(names, ", "))
}

// Logs implements control.Run.
func (r *run) Logs(ctx context.Context, name string, follow bool, emit func([]control.Line) error) error {
	if _, err := r.find(name); err != nil {
		return err
	}
	for next := 0; ; {
		lines, after, changed := r.logs.Since(next)
		next = after
		if err := emit(slices.DeleteFunc(lines, func(l control.Line) bool { return name != "" && l.Source != name })); err != nil || !follow {
			return err
		}
		select {
		case <-changed:
		case <-r.ended:
			follow = false
		case <-ctx.Done():
			return nil
		}
	}
}

// Restart implements control.Run.
func (r *run) Restart(ctx context.Context, name string) error {
	return r.ask(ctx, name, false)
}

// Stop implements control.Run.
func (r *run) Stop(ctx context.Context, name string) error {
	if name == "" {
		r.end()
		return nil
	}
	return r.ask(ctx, name, true)
}

func (r *run) ask(ctx context.Context, name string, stop bool) error {
	members, err := r.find(name)
	if err != nil {
		return err
	}
	return each(members, func(m member) error {
		if status := m.base().snapshot(); !status.Controllable {
			return fmt.Errorf("%q is of the kind %s, which has no process to start or stop", name, status.Kind)
		}
		req := request{stop: stop, done: make(chan error, 1)}
		select {
		case m.base().requests <- req:
			return r.app.Progress.RedactError(<-req.done)
		case <-r.ending:
			return errors.New("the run is ending")
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	})
}
