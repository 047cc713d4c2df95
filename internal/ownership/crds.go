package ownership

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/operatorhost/operatorhost/internal/kube"
)

// FinishRemoval waits until an ephemeral CRD that a dead run left Terminating has gone. It returns the instances whose finalizers it skipped.
func (r *Run) FinishRemoval(ctx context.Context, name string) ([]kube.Instance, error) {
	return r.drain(ctx, name, r.Guard)
}

// drain asks the guard first, if it is given one.
func (r *Run) drain(ctx context.Context, name string, guard Guard) ([]kube.Instance, error) {
	crd, err := r.clients.CRD(ctx, name)
	if crd == nil || crd.DeletionTimestamp == nil || !marked(crd) {
		return nil, err
	}
	if guard != nil {
		// The deletion cannot be called off, so a no changes nothing.
		if err := guard.Approve(ctx, []*kube.CRD{crd}); err != nil && !errors.Is(err, ErrDeclined) {
			return nil, err
		}
	}
	skipped, err := r.clients.DrainCRD(ctx, crd, func(left int) {
		if r.Guard != nil {
			r.Guard.Draining(name, left)
		}
	})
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
	holding := peers.holding()
	return r.ephemeralCRDs(ctx, slices.DeleteFunc(refs, func(ref Ref) bool { return holding[ref] }))
}

// ephemeralCRDs returns those among refs that are CRDs, exist, and have not been taken by anybody.
func (r *Run) ephemeralCRDs(ctx context.Context, refs []Ref) ([]*kube.CRD, error) {
	crds := make([]*kube.CRD, len(refs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelCRDs)
	for i, ref := range refs {
		if ref.IsCRD() {
			group.Go(func() (err error) {
				crds[i], err = r.clients.CRD(ctx, ref.Name)
				return err
			})
		}
	}
	err := group.Wait()
	return slices.DeleteFunc(crds, func(crd *kube.CRD) bool { return crd == nil || !Ephemeral(CRD(crd.Name), crd) }), err
}

// Plain returns a copy of a CRD without a run's mark or conversion address.
func Plain(crd *kube.CRD) *kube.CRD {
	crd = crd.DeepCopy()
	Unmark(crd)
	restore(crd)
	return crd
}
