package ownership

import (
	"context"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/kube"
)

// removeOne asks may about an object that it finds to be still a run's.
func (r *Run) removeOne(ctx context.Context, ref Ref, report *Report, may func(metav1.Object) error) error {
	err := retry.RetryOnConflict(raceBackoff, func() error { return r.remove(ctx, ref, report, may) })
	if err != nil {
		return fmt.Errorf("removing %s: %w", ref, err)
	}
	return nil
}

func (r *Run) remove(ctx context.Context, ref Ref, report *Report, may func(metav1.Object) error) error {
	client := r.Client(ref)
	o, err := client.Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil || !marked(o) {
		return kube.IgnoreNotFound(err)
	}
	if taker := takenBy(ref, o); taker != "" {
		return r.keep(ctx, ref, o, taker+" has applied it since", report)
	}
	if err := may(o); errors.Is(err, ErrDeclined) {
		return r.keep(ctx, ref, o, err.Error(), report)
	} else if err != nil {
		return err
	}
	// The finalizers of a custom resource or a Secret are not Kubernetes' but an operator's, which has stopped.
	custom := strings.Contains(ref.Group, ".") && !strings.HasSuffix(ref.Group, ".k8s.io")
	if (custom || ref.Group == "" && ref.Resource == "secrets") && len(o.GetFinalizers()) > 0 {
		instance := kube.InstanceOf(o.GetKind(), o)
		o.SetFinalizers(nil)
		if o, err = client.Update(ctx, o, metav1.UpdateOptions{}); err != nil {
			return kube.IgnoreNotFound(err)
		}
		report.skip(instance)
	}
	if o.GetDeletionTimestamp() == nil {
		// The version too, so that an apply since the check above stops the deletion.
		err := client.Delete(ctx, ref.Name, metav1.DeleteOptions{
			Preconditions:     &metav1.Preconditions{UID: ptr.To(o.GetUID()), ResourceVersion: ptr.To(o.GetResourceVersion())},
			PropagationPolicy: ptr.To(metav1.DeletePropagationBackground),
		})
		if err != nil {
			return kube.IgnoreNotFound(err)
		}
	}
	if ref.IsCRD() {
		skipped, err := r.drain(ctx, ref.Name, nil)
		report.skip(skipped...)
		if err != nil {
			return err
		}
	}
	report.Removed = append(report.Removed, ref)
	return nil
}

// keep takes the mark off an object, so that no run removes it.
func (r *Run) keep(ctx context.Context, ref Ref, o *unstructured.Unstructured, reason string, report *Report) error {
	Unmark(o)
	_, err := r.Client(ref).Update(ctx, o, metav1.UpdateOptions{})
	if err == nil {
		report.Kept = append(report.Kept, Kept{Ref: ref, Reason: reason})
	}
	return kube.IgnoreNotFound(err)
}
