package ownership

import (
	"context"
	"fmt"
	"reflect"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/operatorhost/operatorhost/internal/kube"
)

// Existing says what Ensure does to an object that is already there and is this
// run's alone: the run made it, or took it over from a dead run.
type Existing int

const (
	// Leave does not change it.
	Leave Existing = iota
	// Replace overwrites it, except for its finalizers.
	Replace
	// Update sets the fields that the desired object has, and removes those that a run had set
	// and it no longer has. Whatever else a controller has written stays: status, finalizers, labels,
	// annotations, owner references, a Secret's other keys. Given the same desired object as the
	// last time, it writes nothing, so it may be called at every reload.
	// What a dead run of another AppHost left is Foreign.
	Update
)

// Outcome says what Ensure did.
type Outcome string

// The outcomes.
const (
	Created   Outcome = "created"
	Updated   Outcome = "updated"
	Unchanged Outcome = "unchanged"
	// Shared means that another live run uses the object too, so it was left untouched.
	Shared Outcome = "shared"
	// Foreign means that somebody else made the object or has applied it since, so it was left untouched.
	Foreign Outcome = "foreign"
)

// raceBackoff outlasts a controller's burst of writes to an object.
var raceBackoff = wait.Backoff{Steps: 10, Duration: 5 * time.Millisecond, Factor: 1.5, Jitter: 0.5}

// Ensure creates an object for as long as the run lasts. One that somebody else made or uses is never changed.
func (r *Run) Ensure(ctx context.Context, ref Ref, desired *unstructured.Unstructured, existing Existing) (Outcome, error) {
	return r.ensureClaimed(ctx, ref, r.marked(desired), existing, func() (held, error) { return r.Claim(ctx, Own, ref) })
}

// marked returns a copy of an object that is ready to be created as this run's.
func (r *Run) marked(desired *unstructured.Unstructured) *unstructured.Unstructured {
	o := desired.DeepCopy()
	o.SetResourceVersion("")
	o.SetUID("")
	o.SetManagedFields(nil)
	r.Mark(o)
	return o
}

// ensureClaimed takes the function that claims the object, and returns what other runs hold.
func (r *Run) ensureClaimed(
	ctx context.Context, ref Ref, o *unstructured.Unstructured, existing Existing, claim func() (held, error),
) (outcome Outcome, err error) {
	err = retry.OnError(raceBackoff, kube.IsRace, func() (err error) {
		outcome, err = r.ensure(ctx, ref, o.DeepCopy(), existing, claim)
		return err
	})
	if err != nil {
		return "", fmt.Errorf("creating %s: %w", ref, err)
	}
	if existing == Update && outcome != Shared && outcome != Foreign {
		r.written.Store(ref, o)
	}
	return outcome, nil
}

func (r *Run) ensure(ctx context.Context, ref Ref, o *unstructured.Unstructured, existing Existing, claim func() (held, error)) (Outcome, error) {
	client := r.Client(ref)
	current, err := client.Get(ctx, ref.Name, metav1.GetOptions{})
	if kube.IgnoreNotFound(err) != nil {
		return "", err
	}
	if err == nil && !Ephemeral(ref, current) {
		return Foreign, nil
	}
	shared, err := claim()
	if err != nil {
		return "", err
	}
	// The claim may have waited for another run to remove the object.
	current, err = client.Get(ctx, ref.Name, metav1.GetOptions{})
	last, _ := r.written.Load(ref)
	switch {
	case apierrors.IsNotFound(err):
		_, err = client.Create(Uninterrupted(ctx), o, metav1.CreateOptions{})
		return Created, err
	case err != nil:
		return "", err
	case !Ephemeral(ref, current), existing == Update && current.GetLabels()[ownerLabel] != r.owner:
		return Foreign, nil
	case shared.has(ref, r.owner):
		return Shared, nil
	case existing == Replace:
		o.SetResourceVersion(current.GetResourceVersion())
		o.SetFinalizers(current.GetFinalizers())
		_, err = client.Update(ctx, o, metav1.UpdateOptions{})
		return Updated, err
	case existing == Update && !reflect.DeepEqual(last, o):
		return apply(ctx, client, o, current)
	}
	return Unchanged, nil
}

// Mark labels an object that is about to be created as this run's.
func (r *Run) Mark(o metav1.Object) {
	labels := o.GetLabels()
	if labels == nil {
		labels = map[string]string{}
	}
	labels[EphemeralLabel], labels[ownerLabel] = Format, r.owner
	o.SetLabels(labels)
}

// Uninterrupted is for a create request. One that was cancelled could still land, after teardown had looked for it.
func Uninterrupted(ctx context.Context) context.Context { return context.WithoutCancel(ctx) }
