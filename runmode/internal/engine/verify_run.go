package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/runmode/internal/edits"
	"github.com/operatorhost/operatorhost/runmode/internal/verify"
	"github.com/operatorhost/operatorhost/runmode/internal/verify/fault"
)

// verifyRun does what verify asks of a run, through its supervisors.
type verifyRun struct {
	running
	in *Input
	// present is the declaration that an upgrade leads to.
	present *model.App
	faults  map[string]*fault.Injector
	// samples says that an operator with no seeds gets its project's samples.
	samples bool
}

func (v verifyRun) run() *verify.Run {
	run := &verify.Run{
		Clusters: map[string]*kube.Clients{}, Timeline: v.seen.timeline,
		Stop: v.stop, Start: v.start, Restart: v.restart, Upgrade: v.upgrade, Paused: v.paused, Attach: v.attach,
	}
	for _, c := range v.clusters.connected() {
		run.Clusters[c.Name] = c.Clients
	}
	for _, m := range v.renewed().operators() {
		run.Operators = append(run.Operators, v.describe(m))
	}
	return run
}

func (v verifyRun) describe(m *member) *verify.Operator {
	version, seen := m.operator.Version(), m.operator.Activity
	o := &verify.Operator{
		Name: m.name(), Environment: m.declared.Environment, Namespace: m.operator.Namespace(),
		Seeds: version.Seeds, Faults: v.faults[m.name()], Monitor: seen.Monitor, Forget: seen.Forget, NoRoles: !version.Project.HasOwnRoles(),
	}
	for _, crd := range version.CRDs {
		o.CRDs = append(o.CRDs, crd.CRD)
		if !crd.ThirdParty {
			o.Kinds = append(o.Kinds, schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind})
		}
	}
	if v.samples && len(o.Seeds) == 0 {
		o.Samples = (&edits.Editor{Spec: m.operator.Spec(), Kinds: version.Kinds()}).Samples()
	}
	return o
}

// renewed returns the members that get a new process for each case, since they may remember the last one.
// A task runs again only if it has worked on such a process.
func (v verifyRun) renewed() members {
	processes := v.members.where(func(m *member) bool { return m.declared.Controllable && v.members.heldBy(m) == nil })
	return processes.where(func(m *member) bool {
		return !m.task || slices.ContainsFunc(processes, func(other *member) bool {
			return !other.task && slices.Contains(m.declared.DependsOn, other.name())
		})
	})
}

func (v verifyRun) stop(ctx context.Context) error {
	all := v.renewed()
	return all.inOrder(all.users, func(m *member) error {
		if m.operator != nil {
			m.operator.StopAbruptly(true)
		}
		return m.Stop(ctx)
	})
}

func (v verifyRun) start(ctx context.Context) error {
	all := v.renewed()
	return all.inOrder(all.awaitedBy, func(m *member) error { return relaunch(ctx, m) })
}

// relaunch tries twice, since another program may have taken a port for a moment.
func relaunch(ctx context.Context, m *member) error {
	if m.Relaunch(ctx) == nil {
		return nil
	}
	return m.Relaunch(ctx)
}

func (v verifyRun) restart(ctx context.Context, name string, kill bool) error {
	m := v.members.named(name)
	m.operator.StopAbruptly(kill)
	return relaunch(ctx, m)
}

func (v verifyRun) upgrade(ctx context.Context) error {
	all := v.renewed().operators()
	return all.inOrder(all.awaitedBy, func(m *member) error {
		i := slices.IndexFunc(v.present.Operators, func(o *model.Operator) bool { return o.Name == m.name() })
		m.operator.MoveTo(v.present.Operators[i].Source)
		m.operator.StopAbruptly(false)
		return m.Restart(ctx)
	})
}

// paused goes by the probe, which an operator at a breakpoint does not answer.
func (v verifyRun) paused() bool {
	status, _ := v.in.Progress.Journal().Status()
	return slices.ContainsFunc(status.Resources, func(r event.Resource) bool { return r.Debugger != "" && r.State == event.Unhealthy })
}

func (v verifyRun) attach(ctx context.Context) error {
	status, _ := v.in.Progress.Journal().Status()
	v.in.Progress.Infof("Dashboard: %s", status.Dashboard)
	debugger := v.members.operators()[0].debugger
	if debugger == nil || !v.in.CanAsk() {
		return nil
	}
	if v.in.Confirm(ctx, fmt.Sprintf("Attach your debugger to %s now. Begin the case?", debugger.Address)) != nil {
		return errors.New("the case was not begun")
	}
	return nil
}

// abandon keeps a frozen process from holding up teardown, and this run's findings out of the next.
func (v verifyRun) abandon() {
	for _, m := range v.members.operators() {
		m.operator.StopAbruptly(true)
		m.operator.Activity.Forget()
	}
}
