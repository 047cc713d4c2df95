package verify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/runmode/internal/verify/baseline"
	"github.com/operatorhost/operatorhost/runmode/internal/verify/fault"
	"github.com/operatorhost/operatorhost/runmode/internal/verify/state"
)

// stage is a run on which cases are tried, one after the other.
type stage struct {
	*Run
	seeds []seed
	// places is by environment.
	places map[string]*place
	// startWrites are what the operators wrote before there was a seed.
	startWrites map[*Operator][]fault.Write
	settle      time.Duration
	// reference is filled by the first case.
	reference reference
}

// place is one cluster, and what is compared in it.
type place struct {
	*baseline.Baseline
	clients *kube.Clients
	// resources are those of the seeds, and those that an operator has written.
	resources map[schema.GroupResource]schema.GroupVersionResource
	// written has the objects that an operator has written, and the seeds.
	written map[baseline.Key]bool
}

// newStage also returns notes on the seeds, even with an error.
func newStage(ctx context.Context, run *Run, options Options) (*stage, []string, error) {
	s := &stage{Run: run, places: map[string]*place{}, startWrites: map[*Operator][]fault.Write{}, settle: options.Settle}
	s.reference.Ignored = options.Ignore
	found := seeding{run: run}
	if err := found.collect(ctx); err != nil {
		return nil, found.notes, err
	}
	s.seeds = found.seeds
	// What an operator makes when it starts, such as a certificate, stays for all cases.
	if err := s.awaitIdle(ctx, 3*quietTime); err != nil {
		return nil, found.notes, err
	}
	for _, o := range run.Operators {
		s.startWrites[o] = o.Faults.Seen().Writes
		o.Faults.Reset()
	}
	for name, clients := range run.Clusters {
		before, err := baseline.Take(ctx, clients)
		if err != nil {
			return nil, found.notes, fmt.Errorf("reading environment %q: %w", name, err)
		}
		s.places[name] = &place{
			Baseline: before, clients: clients,
			resources: map[schema.GroupResource]schema.GroupVersionResource{}, written: map[baseline.Key]bool{},
		}
	}
	for _, seed := range s.seeds {
		s.places[seed.operator.Environment].add(seed.resource, seed.GetNamespace(), seed.GetName())
	}
	return s, found.notes, nil
}

func (p *place) add(resource schema.GroupVersionResource, namespace, name string) {
	p.resources[resource.GroupResource()] = resource
	p.written[baseline.Key{GroupResource: resource.GroupResource(), Namespace: namespace, Name: name}] = true
}

func (s *stage) noteWrites() {
	for _, o := range s.Operators {
		for _, w := range o.Faults.Seen().Writes {
			s.places[o.Environment].add(w.Resource, w.Namespace, w.Name)
		}
	}
}

// awaitIdle waits until the operators have begun to watch and have stopped asking for new things. It gives up in silence on one that never does.
func (s *stage) awaitIdle(ctx context.Context, quiet time.Duration) error {
	err := kube.Until(ctx, s.settle+quiet, func(context.Context) error {
		for _, o := range s.Operators {
			if seen := o.Faults.Seen(); len(seen.Watched) == 0 || time.Since(seen.LastNew) < quiet {
				return kube.NotYet("operator %q is starting", o.Name)
			}
		}
		return nil
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return context.Cause(ctx)
	}
	return err
}

// reset gives the next case the clusters as they were before the seeds, and new processes.
func (s *stage) reset(ctx context.Context) error {
	if err := s.Stop(ctx); err != nil {
		return err
	}
	s.noteWrites()
	for name, p := range s.places {
		if err := p.Restore(ctx, slices.Collect(maps.Keys(p.written))); err != nil {
			return fmt.Errorf("emptying environment %q: %w", name, err)
		}
	}
	busyStart := false
	for _, o := range s.Operators {
		o.Faults.Reset()
		o.Forget()
		busyStart = busyStart || len(s.startWrites[o]) > 0
	}
	if err := s.Start(ctx); err != nil || !busyStart {
		return err
	}
	// The writes of a start are not the seeds' doing.
	err := s.awaitIdle(ctx, quietTime)
	s.noteWrites()
	for _, o := range s.Operators {
		o.Faults.Reset()
	}
	return err
}

// snapshot reads the seeds, and what has come or been written of the kinds that the operators write.
func (s *stage) snapshot(ctx context.Context) (snapshot state.Snapshot, err error) {
	s.noteWrites()
	for environment, p := range s.places {
		for name, resource := range p.resources {
			list, err := p.clients.Dynamic.Resource(p.Stored(resource)).List(ctx, metav1.ListOptions{})
			if kube.IgnoreNotFound(err) != nil {
				return nil, fmt.Errorf("listing %s: %w", name, err)
			}
			if err != nil {
				continue
			}
			for _, o := range list.Items {
				key := baseline.Key{GroupResource: name, Namespace: o.GetNamespace(), Name: o.GetName()}
				if (p.written[key] || !p.Has(key)) && !state.Derived(&o) && !isScratch(o.GetKind(), o.GetName()) {
					snapshot = append(snapshot, state.New(environment, &o))
				}
			}
		}
	}
	return snapshot, nil
}
