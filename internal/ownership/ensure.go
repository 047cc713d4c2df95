package ownership

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
)

// Existing says what Ensure does to an object that is already there, and this run's alone.
type Existing bool

// The two choices.
const (
	Replace Existing = true
	Leave   Existing = false
)

// Ensure creates an object for as long as the run lasts. One that somebody
// else made or uses is never changed. It reports whether it wrote.
func (r *Run) Ensure(ctx context.Context, ref Ref, desired *unstructured.Unstructured, existing Existing) (wrote bool, err error) {
	client := r.Client(ref)
	err = retry.OnError(retry.DefaultBackoff, isRace, func() error {
		current, err := client.Get(ctx, ref.Name, metav1.GetOptions{})
		if (err == nil && !Ephemeral(ref, current)) || (err != nil && !apierrors.IsNotFound(err)) {
			return err
		}
		shared, err := r.Claim(ctx, Own, ref)
		if err != nil {
			return err
		}
		o := desired.DeepCopy()
		o.SetResourceVersion("")
		o.SetUID("")
		o.SetManagedFields(nil)
		r.Mark(o)
		switch current, err = client.Get(ctx, ref.Name, metav1.GetOptions{}); {
		case apierrors.IsNotFound(err):
			_, err = client.Create(Uninterrupted(ctx), o, metav1.CreateOptions{})
			wrote = err == nil
		case err == nil && existing == Replace && !shared[ref] && Ephemeral(ref, current):
			o.SetResourceVersion(current.GetResourceVersion())
			o.SetFinalizers(current.GetFinalizers())
			_, err = client.Update(ctx, o, metav1.UpdateOptions{})
			wrote = err == nil
		}
		return err
	})
	if err != nil {
		return false, fmt.Errorf("creating %s: %w", ref, err)
	}
	return wrote, nil
}

// Uninterrupted is for a create request. One that was cancelled could still land, after teardown had looked for it.
func Uninterrupted(ctx context.Context) context.Context { return context.WithoutCancel(ctx) }

func isRace(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
