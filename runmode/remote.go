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
	if status.Ready {
		status.Kubeconfig = r.kubeconfigPath()
		for _, c := range r.clusters {
			status.Environments = append(status.Environments, control.Environment{Name: c.env.Name(), Cluster: c.Description})
		}
	}
	for _, spec := range r.app.Operators {
		resource := control.Resource{Name: spec.Name, Kind: "operator", State: control.NotStarted, Message: noRunTarget}
		if found, err := r.find(spec.Name); err == nil {
			resource = found[0].snapshot()
		}
		status.Ready = status.Ready && resource.State != control.Starting && resource.State != control.Crashed
		status.Resources = append(status.Resources, resource)
	}
	select {
	case <-r.ending:
		status.Ready = false
	default:
	}
	return status
}

// find returns the operator of a name, or all for "".
func (r *run) find(name string) ([]*operator, error) {
	if name == "" {
		return r.operators, nil
	}
	if i := slices.IndexFunc(r.operators, func(o *operator) bool { return o.Name == name }); i >= 0 {
		return r.operators[i : i+1], nil
	}
	var names []string
	for _, spec := range r.app.Operators {
		if names = append(names, spec.Name); spec.Name == name {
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
	return r.ask(ctx, name, (*supervisor).restart)
}

// Stop implements control.Run.
func (r *run) Stop(ctx context.Context, name string) error {
	if name == "" {
		r.end()
		return nil
	}
	return r.ask(ctx, name, (*supervisor).halt)
}

func (r *run) ask(ctx context.Context, name string, do func(*supervisor, context.Context) error) error {
	operators, err := r.find(name)
	if err != nil {
		return err
	}
	return each(operators, func(o *operator) error {
		req := request{do: do, done: make(chan error, 1)}
		select {
		case o.requests <- req:
			return <-req.done
		case <-r.ending:
			return errors.New("the run is ending")
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	})
}
