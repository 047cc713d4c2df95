package engine

import (
	"context"
	"slices"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/runmode/internal/source"
	"github.com/operatorhost/operatorhost/runmode/internal/supervisor"
	"github.com/operatorhost/operatorhost/runmode/internal/workload"
)

// member is a supervised resource, and its place among the others.
type member struct {
	*supervisor.Supervisor
	// declared is the part of its status that never changes.
	declared event.Resource
	// wiring includes waits for the prerequisites that come before it.
	wiring model.Wiring
	// explicit says that it starts only when asked by name, and task that something waits for it to complete.
	explicit, task bool
	// supervised is set once start-up has begun to run its supervisor.
	supervised bool
	report     *progress.Resource
	// Each of these is nil unless the member is an operator, is debugged, or is watched.
	operator *workload.Operator
	debugger *workload.Debugger
	watcher  *source.Watcher
}

func (m *member) name() string { return m.declared.Name }

func (m *member) isPrerequisite() bool { return m.operator == nil && m.declared.Environment != "" }

// members is in the order of declaration, operators first.
type members []*member

// named returns nil for a name that no member has.
func (all members) named(name string) *member {
	if i := slices.IndexFunc(all, func(m *member) bool { return m.name() == name }); i >= 0 {
		return all[i]
	}
	return nil
}

func (all members) where(keep func(*member) bool) members {
	return slices.DeleteFunc(slices.Clone(all), func(m *member) bool { return !keep(m) })
}

func (all members) operators() members {
	return all.where(func(m *member) bool { return m.operator != nil })
}

func (all members) in(environment string) members {
	return all.where(func(m *member) bool { return m.declared.Environment == environment })
}

func (all members) names() []string {
	var names []string
	for _, m := range all {
		names = append(names, m.name())
	}
	return names
}

// awaitedBy returns the members that m waits for.
func (all members) awaitedBy(m *member) members {
	return all.where(func(other *member) bool { return waitsFor(m.wiring, other.name()) })
}

// dependents returns the members that wait for m.
func (all members) dependents(m *member) members {
	return all.where(func(other *member) bool { return waitsFor(other.wiring, m.name()) })
}

func waitsFor(wiring model.Wiring, name string) bool {
	return slices.ContainsFunc(wiring.Waits, func(w model.Wait) bool { return w.Name == name })
}

// heldBy returns the member whose explicit start m cannot do without, which may be m, or nil.
func (all members) heldBy(m *member) *member {
	if m.explicit {
		return m
	}
	for _, awaited := range all.awaitedBy(m) {
		if holder := all.heldBy(awaited); holder != nil {
			return holder
		}
	}
	return nil
}

// inOrder calls do for each member once it has returned for those that come before it. Those must not form a cycle.
func (all members) inOrder(before func(*member) members, do func(*member) error) error {
	done := map[*member]chan struct{}{}
	for _, m := range all {
		done[m] = make(chan struct{})
	}
	return each(all, func(m *member) error {
		defer close(done[m])
		for _, other := range before(m) {
			<-done[other]
		}
		return do(m)
	})
}

// reinstall puts an environment's prerequisites and operators into its cluster again. Each shows its own failure in its state.
func (all members) reinstall(ctx context.Context, environment string) {
	_ = all.inOrder(all.awaitedBy, func(m *member) error {
		if m.declared.Environment != environment {
			return nil
		}
		return m.Reinstall(ctx)
	})
}
