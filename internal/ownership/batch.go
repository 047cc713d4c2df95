package ownership

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
)

const (
	// Few objects are created one after another, each with a claim of its own.
	Few = 20
	// maxSets is how many sets a batch claims by namespace, before it claims them across the cluster.
	maxSets = 100
)

// CreateAll is Create for each object, and calls done, one call at a time, with each outcome. More than a Few are created
// several at a time. One that is refused, as it may be for coming before another, is tried again afterwards, in order.
func (c Creator) CreateAll(ctx context.Context, objects []*manifest.Object, namespace string, existing Existing, done func(*manifest.Object, Outcome)) error {
	if len(objects) <= Few {
		return c.createInOrder(ctx, objects, namespace, existing, done)
	}
	// Namespaces and CRDs are what the others need in order to be placed at all.
	comesFirst := func(o *manifest.Object) bool { return o.Is(manifest.Namespace) || o.Is(manifest.CRD) }
	first := slices.DeleteFunc(slices.Clone(objects), func(o *manifest.Object) bool { return !comesFirst(o) })
	if err := c.createInOrder(ctx, first, namespace, existing, done); err != nil {
		return err
	}
	b := batch{Creator: c, existing: existing, done: done}
	if err := b.place(ctx, slices.DeleteFunc(slices.Clone(objects), comesFirst), namespace); err != nil {
		return err
	}
	if err := b.claim(ctx); err != nil {
		return err
	}
	return b.create(ctx)
}

func (c Creator) createInOrder(
	ctx context.Context, objects []*manifest.Object, namespace string, existing Existing, done func(*manifest.Object, Outcome),
) error {
	for _, o := range objects {
		outcome, err := c.Create(ctx, o, namespace, existing)
		if err != nil {
			return err
		}
		done(o, outcome)
	}
	return nil
}

// batch creates many objects with a number of requests that is linear in theirs.
type batch struct {
	Creator
	existing Existing
	done     func(*manifest.Object, Outcome)

	objects []*manifest.Object
	refs    []Ref
	// shared is what other runs held once the batch was claimed.
	shared held
}

// place finds where each object goes, and creates the namespaces.
func (b *batch) place(ctx context.Context, objects []*manifest.Object, namespace string) error {
	namespaces := map[string]bool{}
	for _, o := range objects {
		var mapping *meta.RESTMapping
		err := retryCreate(ctx, o, func() (err error) {
			mapping, err = b.Clients.Mapping(ctx, o.GroupVersionKind())
			return err
		})
		if err != nil {
			return err
		}
		ref := RefTo(mapping.Resource, "", o.GetName())
		if mapping.Scope.Name() != meta.RESTScopeNameRoot {
			ref.Namespace = cmp.Or(o.GetNamespace(), namespace)
			namespaces[ref.Namespace] = true
		}
		b.objects, b.refs = append(b.objects, o), append(b.refs, ref)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(kube.Parallel)
	for name := range namespaces {
		group.Go(func() error {
			_, err := b.Clients.EnsureNamespace(ctx, name, nil)
			return err
		})
	}
	return group.Wait()
}

func (b *batch) claim(ctx context.Context) (err error) {
	if b.Owner == nil {
		return nil
	}
	byNamespace, everywhere := map[Ref]bool{}, map[Ref]bool{}
	for _, ref := range b.refs {
		set := setOf(ref, b.Owner.owner)
		byNamespace[set] = true
		set.Namespace = ""
		everywhere[set] = true
	}
	if len(byNamespace) > maxSets {
		byNamespace = everywhere
	}
	b.shared, err = b.Owner.Claim(ctx, Own, slices.Collect(maps.Keys(byNamespace))...)
	return err
}

func (b *batch) create(ctx context.Context) error {
	var mu sync.Mutex
	refused := make([]bool, len(b.objects))
	var group errgroup.Group
	group.SetLimit(kube.Parallel)
	for i := 0; i < len(b.objects) && ctx.Err() == nil; i++ {
		group.Go(func() error {
			outcome, err := b.createOne(ctx, i)
			mu.Lock()
			defer mu.Unlock()
			refused[i] = err != nil
			if err == nil {
				b.done(b.objects[i], outcome)
			}
			return nil
		})
	}
	_ = group.Wait()
	for i, o := range b.objects {
		if !refused[i] || ctx.Err() != nil {
			continue
		}
		var outcome Outcome
		err := retryCreate(ctx, o, func() (err error) {
			outcome, err = b.createOne(ctx, i)
			return err
		})
		if err != nil {
			return err
		}
		b.done(o, outcome)
	}
	return context.Cause(ctx)
}

// createOne takes one request for an object that is missing.
func (b *batch) createOne(ctx context.Context, i int) (Outcome, error) {
	ref, o := b.refs[i], b.objects[i].DeepCopy()
	o.SetNamespace(ref.Namespace)
	if b.Owner == nil {
		return createToStay(ctx, b.Clients.Dynamic.Resource(ref.resource()).Namespace(ref.Namespace), o, b.existing)
	}
	marked := b.Owner.marked(o)
	_, err := b.Owner.Client(ref).Create(Uninterrupted(ctx), marked.DeepCopy(), metav1.CreateOptions{})
	if err == nil {
		return Created, nil
	}
	// Admission comes before the check of the name, so any refusal may be that of an object that is there.
	if _, getErr := b.Owner.Client(ref).Get(ctx, ref.Name, metav1.GetOptions{}); apierrors.IsNotFound(getErr) {
		return "", fmt.Errorf("creating %s: %w", ref, err)
	}
	return b.Owner.ensureClaimed(ctx, ref, marked, b.existing, func() (held, error) { return b.shared, nil })
}
