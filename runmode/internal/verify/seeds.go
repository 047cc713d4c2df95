package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/runmode/internal/edits"
)

// seed is an object that each case creates. Its namespace is set if its kind has one.
type seed struct {
	*manifest.Object
	operator *Operator
	clients  *kube.Clients
	resource schema.GroupVersionResource
	// reconciled says that it is what its operator is for, where another seed is only needed beside that.
	reconciled bool
}

func (s seed) ref() event.ObjectRef {
	return event.ObjectRef{Group: s.GroupKind().Group, Kind: s.GetKind(), Namespace: s.GetNamespace(), Name: s.GetName()}
}

func (s seed) client() dynamic.ResourceInterface {
	return s.clients.Dynamic.Resource(s.resource).Namespace(s.GetNamespace())
}

// id names it in the ID of a case.
func (s seed) id() string {
	return objectID(s.operator, s.resource.Resource, s.GetNamespace(), s.GetName())
}

func objectID(o *Operator, resource, namespace, name string) string {
	if namespace == o.Namespace {
		namespace = ""
	}
	return path.Join(resource, namespace, name)
}

// seeding finds the seeds of a run. It creates their namespaces and CRDs, which stay for all cases.
type seeding struct {
	run   *Run
	seeds []seed
	notes []string
}

func (s *seeding) collect(ctx context.Context) error {
	for _, o := range s.run.Operators {
		for _, object := range o.Seeds {
			next, err := s.prepare(ctx, o, object)
			if err != nil {
				return fmt.Errorf("seed %s: %w", object.Source, err)
			}
			s.add(next...)
		}
		s.addSamples(ctx, o)
	}
	// A custom resource often names a Secret or a ConfigMap, and seldom the other way round.
	supporting := slices.DeleteFunc(slices.Clone(s.seeds), func(s seed) bool { return s.reconciled })
	s.seeds = append(supporting, reconciled(s.seeds)...)
	if len(s.seeds) == 0 {
		return errors.New("there are no seeds, and the project has no sample that the cluster accepts: name some with --seed")
	}
	return nil
}

func reconciled(seeds []seed) []seed {
	return slices.DeleteFunc(slices.Clone(seeds), func(s seed) bool { return !s.reconciled })
}

// add leaves out a second of one name, as a sample in another version is.
func (s *seeding) add(seeds ...seed) {
	for _, next := range seeds {
		if !slices.ContainsFunc(s.seeds, func(other seed) bool { return other.ref() == next.ref() && other.clients == next.clients }) {
			s.seeds = append(s.seeds, next)
		}
	}
}

// prepare returns no seed for a namespace or a CRD.
func (s *seeding) prepare(ctx context.Context, o *Operator, object *manifest.Object) ([]seed, error) {
	// --seed says nothing of operators, so a resource goes to the one whose kind it is.
	owns := func(other *Operator) bool { return other.owns(object.GroupKind()) }
	if i := slices.IndexFunc(s.run.Operators, owns); i >= 0 && !owns(o) && !defines(o, object.GroupKind()) {
		o = s.run.Operators[i]
	}
	next := seed{Object: object.Clone(), operator: o, clients: s.run.Clusters[o.Environment], reconciled: owns(o)}
	if object.Is(manifest.Namespace, manifest.CRD) {
		_, err := ownership.Creator{Clients: next.clients}.Create(ctx, object, "", ownership.Leave)
		if err == nil && object.Is(manifest.CRD) {
			err = kube.Until(ctx, kube.StallTimeout, func(ctx context.Context) error { return next.clients.CRDServed(ctx, object.GetName()) })
		}
		return nil, err
	}
	mapping, err := next.clients.Mapping(ctx, object.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	next.resource, next.reconciled = mapping.Resource, next.reconciled || len(o.Kinds) == 0
	next.SetName(cmp.Or(next.GetName(), next.GetGenerateName()+"seed"))
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		next.SetNamespace("")
		return []seed{next}, nil
	}
	next.SetNamespace(cmp.Or(next.GetNamespace(), o.Namespace))
	_, err = next.clients.EnsureNamespace(ctx, next.GetNamespace(), nil)
	return []seed{next}, err
}

func defines(o *Operator, kind schema.GroupKind) bool {
	return slices.ContainsFunc(o.CRDs, func(crd *kube.CRD) bool { return crd.Spec.Group == kind.Group && crd.Spec.Names.Kind == kind.Kind })
}

// addSamples takes the first file for each kind that the cluster accepts. A project's other files are mostly alternatives to that.
func (s *seeding) addSamples(ctx context.Context, o *Operator) {
	var spare []string
	for _, sample := range o.Samples {
		isNew := func(object *manifest.Object) bool {
			return o.owns(object.GroupKind()) && !slices.ContainsFunc(s.seeds, func(other seed) bool { return other.Is(object.GroupKind()) })
		}
		if sample.Problem == "" && !slices.ContainsFunc(sample.Manifests(), isNew) {
			spare = append(spare, sample.File)
			continue
		}
		seeds, err := s.trySample(ctx, o, sample)
		if err != nil {
			s.notes = append(s.notes, fmt.Sprintf("The sample %s is left out: %v", sample.File, err))
			continue
		}
		s.add(seeds...)
	}
	if len(spare) > 0 {
		s.notes = append(s.notes, fmt.Sprintf("One sample of each kind is used. To try another, name it with --seed: %s.", some(spare)))
	}
}

func (s *seeding) trySample(ctx context.Context, o *Operator, sample edits.Sample) (seeds []seed, err error) {
	if sample.Problem != "" {
		return nil, errors.New(sample.Problem)
	}
	for _, object := range sample.Manifests() {
		next, err := s.prepare(ctx, o, object)
		if err != nil {
			return nil, err
		}
		seeds = append(seeds, next...)
	}
	for _, next := range seeds {
		err := kube.Until(ctx, createTimeout, func(ctx context.Context) error {
			_, err := next.client().Create(ctx, next.DeepCopy(), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			return err
		})
		if err != nil && !kube.IsRace(err) {
			return nil, err
		}
	}
	return seeds, nil
}

// scaffolded reports whether a seed is as kubebuilder writes it, with nothing in its spec.
func (s seed) scaffolded() bool {
	spec, present := s.UnstructuredContent()["spec"]
	return present && spec == nil
}

// some lists the first few.
func some(items []string) string {
	const shown = 5
	if len(items) <= shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}
