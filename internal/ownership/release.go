package ownership

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operatorhost/operatorhost/internal/kube"
)

// Guard has the last word on the deletion of CRDs, and so of their instances.
type Guard interface {
	// Approve fails if the CRDs must stay. With ErrDeclined they are no run's any more, and otherwise they are left for a later try.
	Approve(ctx context.Context, crds []*kube.CRD) error
	// Draining is told how many instances a deleted CRD still has.
	Draining(crd string, left int)
}

// ErrDeclined says that the user wants to keep the CRDs.
var ErrDeclined = errors.New("you chose to keep it")

// parallelCRDs is low, as each CRD has many requests of its own under way.
const parallelCRDs = 16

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
	var report Report
	var free []Ref
	holding := peers.holding()
	for _, ref := range refs {
		if holding.has(ref, r.owner) {
			report.Kept = append(report.Kept, Kept{Ref: ref, Reason: "another run uses it"})
		} else {
			free = append(free, ref)
		}
	}
	removed, failed, err := r.removeAll(ctx, free, holding)
	report.add(removed)
	done := slices.DeleteFunc(refs, func(ref Ref) bool { return slices.Contains(failed, ref) })
	return report, errors.Join(err, r.setClaims(ctx, "", done))
}

// removeAll also returns the claims that it could not settle.
func (r *Run) removeAll(ctx context.Context, refs []Ref, holding held) (report Report, failed []Ref, err error) {
	approved, verdict := r.approve(ctx, refs)
	if verdict != nil && !errors.Is(verdict, ErrDeclined) {
		return report, refs, verdict
	}
	reports, errs := make([]Report, len(refs)), make([]error, len(refs))
	var group errgroup.Group
	group.SetLimit(parallelCRDs)
	for i, ref := range refs {
		group.Go(func() error {
			if ref.isSet() {
				reports[i], errs[i] = r.removeSet(ctx, ref, holding)
			} else {
				errs[i] = r.removeOne(ctx, ref, &reports[i], func(o metav1.Object) error {
					switch {
					case !ref.IsCRD():
						return nil
					case approved[ref.Name] != o.GetUID():
						return errors.New("it was made anew while it was being removed")
					}
					return verdict
				})
			}
			return nil
		})
	}
	_ = group.Wait()
	for i, ref := range refs {
		report.add(reports[i])
		if errs[i] != nil {
			failed = append(failed, ref)
		}
	}
	return report, failed, errors.Join(errs...)
}

// approve puts the CRDs that are about to be deleted before the guard, and returns their UIDs by name.
func (r *Run) approve(ctx context.Context, refs []Ref) (map[string]types.UID, error) {
	crds, err := r.ephemeralCRDs(ctx, refs)
	uids := map[string]types.UID{}
	for _, crd := range crds {
		uids[crd.Name] = crd.UID
	}
	if err != nil || len(crds) == 0 || r.Guard == nil {
		return uids, err
	}
	return uids, r.Guard.Approve(ctx, crds)
}

func (r *Run) removeSet(ctx context.Context, set Ref, holding held) (report Report, err error) {
	refs, err := r.members(ctx, set, holding)
	if err != nil {
		return report, fmt.Errorf("removing %s: %w", set, err)
	}
	reports := make([]Report, len(refs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(kube.Parallel)
	for i, ref := range refs {
		group.Go(func() error { return r.removeOne(ctx, ref, &reports[i], func(metav1.Object) error { return nil }) })
	}
	err = group.Wait()
	for _, more := range reports {
		report.add(more)
	}
	return report, err
}

func (r *Run) owned(match func(Ref) bool) []Ref {
	return r.claimed(func(ref Ref) bool { return r.claims[ref] != Use && match(ref) })
}
