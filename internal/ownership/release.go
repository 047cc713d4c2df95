package ownership

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
)

// Report says what letting go of objects did.
type Report struct {
	Removed []Ref
	Kept    []Kept
	Skipped []Skipped
}

// Kept is a marked object that was not removed.
type Kept struct {
	Ref    Ref
	Reason string
}

// Skipped is an object whose finalizers did not run.
type Skipped struct {
	Kind, Namespace, Name string
	Finalizers            []string
}

func (s Skipped) String() string {
	return fmt.Sprintf("%s %s: %s", s.Kind, strings.TrimPrefix(s.Namespace+"/"+s.Name, "/"), strings.Join(s.Finalizers, ", "))
}

func (r *Report) add(more Report) {
	r.Removed = append(r.Removed, more.Removed...)
	r.Kept = append(r.Kept, more.Kept...)
	r.Skipped = append(r.Skipped, more.Skipped...)
}

const (
	parallelRemovals = 16
	removalTimeout   = 45 * time.Second
)

// Release removes those of the matching objects that are this run's to remove.
func (r *Run) Release(ctx context.Context, match func(Ref) bool) (Report, error) {
	refs := r.owned(match)
	if len(refs) == 0 {
		return Report{}, nil
	}
	if err := r.setClaims(ctx, leaving, refs); err != nil {
		return Report{}, err
	}
	peers, err := r.peers(ctx)
	if err != nil {
		return Report{}, err
	}
	held := peers.holding()
	reports, errs := make([]Report, len(refs)), make([]error, len(refs))
	var group errgroup.Group
	group.SetLimit(parallelRemovals)
	for i, ref := range refs {
		group.Go(func() error {
			if held[ref] {
				reports[i].Kept = []Kept{{Ref: ref, Reason: "another run uses it"}}
			} else if err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return r.remove(ctx, ref, &reports[i]) }); err != nil {
				errs[i] = fmt.Errorf("removing %s: %w", ref, err)
			}
			return nil
		})
	}
	_ = group.Wait()
	var report Report
	var done []Ref
	for i, ref := range refs {
		if report.add(reports[i]); errs[i] == nil {
			done = append(done, ref)
		}
	}
	return report, errors.Join(append(errs, r.setClaims(ctx, "", done))...)
}

func (r *Run) owned(match func(Ref) bool) []Ref {
	return r.claimed(func(ref Ref) bool { return r.claims[ref] != Use && match(ref) })
}

func (r *Run) remove(ctx context.Context, ref Ref, report *Report) error {
	client := r.Client(ref)
	o, err := client.Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil || !marked(o) {
		return ignoreNotFound(err)
	}
	if taker := takenBy(ref, o); taker != "" {
		Unmark(o)
		if _, err = client.Update(ctx, o, metav1.UpdateOptions{}); err == nil {
			report.Kept = append(report.Kept, Kept{Ref: ref, Reason: taker + " has applied it since"})
		}
		return ignoreNotFound(err)
	}
	// The finalizers of a custom resource or a Secret are not Kubernetes' but an operator's, which has stopped.
	custom := strings.Contains(ref.Group, ".") && !strings.HasSuffix(ref.Group, ".k8s.io")
	if (custom || ref.Group == "" && ref.Resource == "secrets") && len(o.GetFinalizers()) > 0 {
		skipped := skippedFinalizers([]unstructured.Unstructured{*o})
		o.SetFinalizers(nil)
		if o, err = client.Update(ctx, o, metav1.UpdateOptions{}); err != nil {
			return ignoreNotFound(err)
		}
		report.Skipped = append(report.Skipped, skipped...)
	}
	if o.GetDeletionTimestamp() == nil {
		// The version too, so that an apply since the check above stops the deletion.
		err := client.Delete(ctx, ref.Name, metav1.DeleteOptions{
			Preconditions:     &metav1.Preconditions{UID: ptr.To(o.GetUID()), ResourceVersion: ptr.To(o.GetResourceVersion())},
			PropagationPolicy: ptr.To(metav1.DeletePropagationBackground),
		})
		if err != nil {
			return ignoreNotFound(err)
		}
	}
	if ref.IsCRD() {
		skipped, err := r.drain(ctx, o)
		if report.Skipped = append(report.Skipped, skipped...); err != nil {
			return err
		}
	}
	report.Removed = append(report.Removed, ref)
	return nil
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func skippedFinalizers(instances []unstructured.Unstructured) []Skipped {
	var skipped []Skipped
	for _, o := range instances {
		finalizers := slices.DeleteFunc(o.GetFinalizers(), func(name string) bool {
			return name == metav1.FinalizerDeleteDependents || name == metav1.FinalizerOrphanDependents
		})
		if len(finalizers) > 0 {
			skipped = append(skipped, Skipped{Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: o.GetName(), Finalizers: finalizers})
		}
	}
	return skipped
}
