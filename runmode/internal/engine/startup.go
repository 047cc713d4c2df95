package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/runmode/internal/cluster"
	"github.com/operatorhost/operatorhost/runmode/internal/supervisor"
)

// startup takes a run from nothing to all being ready.
type startup struct {
	members    members
	clusters   *clusters
	background *tasks
	reporter   *progress.Reporter
	kubeconfig *userKubeconfig
}

// run changes nothing in any cluster before takeOver, so bad input costs nothing.
func (s startup) run(ctx context.Context) error {
	for _, step := range []func(context.Context) error{s.load, s.check, s.writeKubeconfig, s.takeOver, s.start} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// load connects, reads and builds, all at once.
func (s startup) load(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return findDelve(ctx, s.members, s.reporter) })
	for _, m := range s.members.where(func(m *member) bool { return !m.isPrerequisite() }) {
		s.supervise(m)
		group.Go(func() error { return m.AwaitLoad(ctx) })
		if m.operator != nil {
			group.Go(func() error { return s.clusters.connect(ctx, m.declared.Environment) })
		}
	}
	return group.Wait()
}

func (s startup) supervise(m *member) {
	m.supervised = true
	s.background.run(m.Run)
	if m.operator != nil {
		s.background.run(m.operator.Activity.Monitor.Run)
	}
	if m.watcher != nil {
		s.background.run(m.watcher.Run)
	}
}

// check reports all that would stop the run. Prerequisites are read only now, when it is known which environments the run uses.
func (s startup) check(ctx context.Context) error {
	for _, m := range s.members.operators() {
		s.clusters.named(m.declared.Environment).UseNamespace(m.operator.Namespace())
	}
	var problems []error
	for _, m := range s.members {
		if m.operator != nil {
			problems = append(problems, m.report.Wrap(m.operator.Check(ctx, len(s.prerequisitesOf(m)) > 0)))
		} else if m.isPrerequisite() {
			problems = append(problems, s.loadPrerequisite(ctx, m))
		}
	}
	return errors.Join(problems...)
}

func (s startup) prerequisitesOf(operator *member) members {
	return s.members.in(operator.declared.Environment).where((*member).isPrerequisite)
}

func (s startup) loadPrerequisite(ctx context.Context, m *member) error {
	if holder := s.members.heldBy(m); holder != nil {
		return fmt.Errorf("%s waits for %q, which has an explicit start, but is needed before the run is ready", m.report, holder.name())
	}
	if !slices.Contains(s.clusters.connected(), s.clusters.named(m.declared.Environment)) {
		status := m.declared
		status.State, status.Message = event.Completed, "not installed, as the run does not use its environment"
		m.report.Emit(event.Event{Type: event.TypeState, Status: &status})
		return nil
	}
	s.supervise(m)
	return m.AwaitLoad(ctx)
}

func (s startup) writeKubeconfig(context.Context) error {
	return s.kubeconfig.write(s.members.operators(), s.clusters)
}

func (s startup) takeOver(ctx context.Context) error {
	return each(s.clusters.connected(), func(c *cluster.Cluster) error { return c.TakeOver(ctx) })
}

// start starts each member as soon as those that it waits for are ready.
func (s startup) start(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, m := range s.members.where(func(m *member) bool { return m.supervised }) {
		group.Go(func() error {
			if err := s.install(ctx, m); err != nil {
				return err
			}
			if holder := s.members.heldBy(m); holder != nil {
				return s.hold(ctx, m, holder)
			}
			if err := s.await(ctx, m, s.members.awaitedBy(m)); err != nil {
				return err
			}
			err := m.Start(ctx)
			if blocked := s.members.dependents(m).names(); err != nil && len(blocked) > 0 {
				return fmt.Errorf("%s cannot start without %w", strings.Join(blocked, " and "), err)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return startError{err}
	}
	return nil
}

// startError is the failure of something that was read and built, and then did not come up.
type startError struct{ error }

func (e startError) Unwrap() error { return e.error }

// install returns for an operator once all in its cluster are installed, since one may watch the kinds of another.
func (s startup) install(ctx context.Context, m *member) error {
	if m.operator == nil {
		return m.Install(ctx)
	}
	if err := s.await(ctx, m, s.prerequisitesOf(m)); err != nil {
		return err
	}
	return each(s.members.in(m.declared.Environment).operators(), func(o *member) error { return o.Install(ctx) })
}

// hold leaves a member waiting for an explicit start: its own, or that of a member that it waits for.
func (s startup) hold(ctx context.Context, m, holder *member) error {
	reason := supervisor.StartHint(holder.name())
	if holder != m {
		reason = fmt.Sprintf("it starts after %q; %s", holder.name(), reason)
		s.background.run(func(ctx context.Context) {
			for _, awaited := range s.members.awaitedBy(m) {
				if s.awaitOne(ctx, m, awaited) != nil {
					return
				}
			}
			_ = m.StartLater(ctx)
		})
	}
	m.report.Infof("%q is waiting: %s", m.name(), reason)
	return m.Hold(ctx, event.Waiting, reason)
}

// await has the member's status say what it is waiting for.
func (s startup) await(ctx context.Context, m *member, others members) error {
	for _, awaited := range others {
		if err := m.Hold(ctx, event.Starting, fmt.Sprintf("waiting for %q", awaited.name())); err != nil {
			return err
		}
		if err := s.awaitOne(ctx, m, awaited); err != nil {
			return err
		}
	}
	return m.Hold(ctx, event.Starting, "")
}

func (s startup) awaitOne(ctx context.Context, m, awaited *member) error {
	mustComplete := slices.Contains(m.wiring.Waits, model.Wait{Name: awaited.name(), Completion: true})
	_, err := s.reporter.Journal().Await(ctx, func(status event.Status) bool {
		other, _ := status.Find(awaited.name())
		return other.State == event.Completed || (other.State == event.Ready && !mustComplete)
	})
	return err
}
