package install

import (
	"context"
	"fmt"
	"reflect"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/runmode/internal/cluster"
	"github.com/operatorhost/operatorhost/runmode/internal/source"
)

// Seed applies each seed that is new or edited, so one that the user has deleted does not come back with every reload.
func (o *Operator) Seed(ctx context.Context, v *source.Version) error {
	creator := ownership.Creator{Clients: o.cluster.Clients, Owner: o.cluster.Owner}
	if o.crds.policy == crdlifecycle.Persistent {
		// Whoever keeps the CRDs wants to keep what is stored in them.
		creator.Owner = nil
	}
	seeds := map[change][]*manifest.Object{}
	for _, object := range v.Seeds {
		change := o.seeds.compare(object)
		seeds[change] = append(seeds[change], object)
	}
	step, done, told := o.report.Reporter().LongStep("Applying the seeds"), 0, 0
	apply := func(change change, existing ownership.Existing) error {
		return creator.CreateAll(ctx, seeds[change], v.Project.Namespace, existing, func(object *manifest.Object, outcome ownership.Outcome) {
			o.seeds.remember(object)
			done++
			step.Detail("%d of %d", done, len(seeds[added])+len(seeds[edited]))
			if outcome == ownership.Unchanged || (change == added && outcome != ownership.Created && outcome != ownership.Updated) {
				return
			}
			told++
			if told <= cluster.ShownObjects {
				tell(o.report, object, outcome)
			}
		})
	}
	existing := ownership.Update
	if creator.Owner == nil {
		existing = ownership.Leave
	}
	err := apply(added, existing)
	if err == nil {
		err = apply(edited, ownership.Update)
	}
	if told > cluster.ShownObjects {
		o.report.Infof("Applied %d more seeds", told-cluster.ShownObjects)
	}
	if step.Done(err) != nil {
		return fmt.Errorf("seed %w", err)
	}
	return nil
}

// tell says what became of an object that was new or edited.
func tell(report *progress.Resource, object *manifest.Object, outcome ownership.Outcome) {
	switch outcome {
	case ownership.Created, ownership.Updated:
		report.Emit(event.Event{Type: event.TypeObject, Object: &event.Object{Action: event.Action(outcome), Name: object.String()}})
	case ownership.Shared:
		report.Warnf("%s: the cluster's %s stays as it is, since another run uses it too", report, object)
	case ownership.Foreign:
		report.Warnf("%s: the cluster's %s stays as it is, since somebody else made or applied it: apply the edit yourself", report, object)
	}
}

// objects remembers manifests as they were last applied.
type objects struct{ applied map[string]*manifest.Object }

type change int

const (
	added change = iota
	edited
	unchanged
)

func keyOf(o *manifest.Object) string {
	return fmt.Sprint(o.GroupKind(), " ", o.GetNamespace(), "/", o.GetName())
}

func (s *objects) compare(o *manifest.Object) change {
	last, known := s.applied[keyOf(o)]
	switch {
	case !known:
		return added
	case reflect.DeepEqual(last.Object, o.Object):
		return unchanged
	}
	return edited
}

func (s *objects) remember(o *manifest.Object) {
	if s.applied == nil {
		s.applied = map[string]*manifest.Object{}
	}
	s.applied[keyOf(o)] = o
}
