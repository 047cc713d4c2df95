package runmode

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/operatorhost/operatorhost/internal/model"
)

// start has three stages. The first two change nothing in any cluster, so bad input costs nothing.
func (r *run) start(ctx context.Context) error {
	for _, stage := range []func(context.Context) error{r.prepareDebugging, r.prepare, r.check, r.bringUp} {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	return nil
}

// prepare connects, reads and builds, all at once.
func (r *run) prepare(ctx context.Context) error {
	for _, m := range r.members {
		for _, wait := range m.base().waits {
			if r.member(wait.Name) == nil {
				return fmt.Errorf("%q waits for the operator %q, but %s", m.base().name, wait.Name, noRunTarget)
			}
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, m := range r.members {
		switch m := m.(type) {
		case *service:
			group.Go(func() error { return m.prepare(ctx) })
		case *operator:
			group.Go(func() error { return m.cluster.connectOnce(ctx, r.app) })
			group.Go(func() (err error) {
				m.current, err = m.prepare(ctx)
				return err
			})
		}
	}
	return group.Wait()
}

func (r *run) check(ctx context.Context) error {
	var problems []error
	for _, m := range r.members {
		switch m := m.(type) {
		case *groundwork:
			problems = append(problems, m.load(ctx))
		case *operator:
			problems = append(problems, m.check(ctx))
		}
	}
	return errors.Join(append(problems, r.writeKubeconfig())...)
}

// bringUp starts each member as soon as those that it waits for are ready.
func (r *run) bringUp(ctx context.Context) error {
	for _, c := range r.connected() {
		if err := c.takeOver(ctx); err != nil {
			return err
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, m := range r.members {
		group.Go(func() error {
			if o, ok := m.(*operator); ok {
				if err := o.installFirst(ctx); err != nil {
					return err
				}
			}
			return bringUp(ctx, m)
		})
	}
	return group.Wait()
}

func (o *operator) prerequisites() []model.Wait {
	return o.run.app.Prerequisites(o.cluster.env.Name, nil)
}

// installFirst returns once every operator in the cluster is installed, since one may watch the kinds of another.
func (o *operator) installFirst(ctx context.Context) error {
	if err := o.await(ctx, o.prerequisites()); err != nil {
		return err
	}
	if err := o.install(ctx, o.current); err != nil {
		return o.named(err)
	}
	close(o.installed)
	for _, other := range slices.DeleteFunc(slices.Clone(o.run.operators), func(other *operator) bool { return other.cluster != o.cluster }) {
		select {
		case <-other.installed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}
