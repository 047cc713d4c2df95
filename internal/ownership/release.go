package ownership

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/kube"
)

// Report says what letting go of objects did.
type Report struct {
	Removed []Ref
	Kept    []Kept
	// Skipped are the objects whose finalizers did not run.
	Skipped []kube.Instance
}

// Kept is a marked object that was not removed.
type Kept struct {
	Ref    Ref
	Reason string
}

func (r *Report) add(more Report) {
	r.Removed = append(r.Removed, more.Removed...)
	r.Kept = append(r.Kept, more.Kept...)
	r.Skipped = append(r.Skipped, more.Skipped...)
}

// skip notes those of the objects that have an operator's finalizer.
func (r *Report) skip(instances ...kube.Instance) {
	for _, instance := range instances {
		if len(instance.Finalizers) > 0 {
			r.Skipped = append(r.Skipped, instance)
		}
	}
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
	peers, err := r.lease.peers(ctx)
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
				return nil
			}
			err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return r.remove(ctx, ref, &reports[i]) })
			if err != nil {
				errs[i] = fmt.Errorf("removing %s: %w", ref, err)
			}
			return nil
		})
	}
	_ = group.Wait()
	var report Report
	var done []Ref
	for i, ref := range refs {
		report.add(reports[i])
		if errs[i] == nil {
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
		return kube.IgnoreNotFound(err)
	}
	if taker := takenBy(ref, o); taker != "" {
		Unmark(o)
		_, err = client.Update(ctx, o, metav1.UpdateOptions{})
		if err == nil {
			report.Kept = append(report.Kept, Kept{Ref: ref, Reason: taker + " has applied it since"})
		}
		return kube.IgnoreNotFound(err)
	}
	// The finalizers of a custom resource or a Secret are not Kubernetes' but an operator's, which has stopped.
	custom := strings.Contains(ref.Group, ".") && !strings.HasSuffix(ref.Group, ".k8s.io")
	if (custom || ref.Group == "" && ref.Resource == "secrets") && len(o.GetFinalizers()) > 0 {
		instance := kube.InstanceOf(o)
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
		skipped, err := r.FinishRemoval(ctx, ref.Name)
		report.skip(skipped...)
		if err != nil {
			return err
		}
	}
	report.Removed = append(report.Removed, ref)
	return nil
}

// FinishRemoval waits until an ephemeral CRD that is Terminating has gone, and returns the instances whose finalizers it skipped.
func (r *Run) FinishRemoval(ctx context.Context, name string) ([]kube.Instance, error) {
	crd, err := r.clients.CRD(ctx, name)
	if crd == nil || crd.DeletionTimestamp == nil || !marked(crd) {
		return nil, err
	}
	skipped, err := r.clients.DrainCRD(ctx, crd, removalTimeout)
	if err != nil {
		return skipped, fmt.Errorf("it is still Terminating (%w): run \"apphost clean\" to finish", err)
	}
	return skipped, nil
}

// OwnedCRDs returns the CRDs that this run would remove if it ended now.
func (r *Run) OwnedCRDs(ctx context.Context) ([]*kube.CRD, error) {
	refs := r.owned(Ref.IsCRD)
	if len(refs) == 0 {
		return nil, nil
	}
	peers, err := r.lease.peers(ctx)
	if err != nil {
		return nil, err
	}
	held := peers.holding()
	var crds []*kube.CRD
	for _, ref := range refs {
		crd, err := r.clients.CRD(ctx, ref.Name)
		if err != nil {
			return nil, err
		}
		if crd != nil && !held[ref] && Ephemeral(ref, crd) {
			crds = append(crds, crd)
		}
	}
	return crds, nil
}
