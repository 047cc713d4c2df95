package ownership

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/kube"
)

// Remains is what dead runs left in a cluster.
type Remains struct {
	// Objects would be removed.
	Objects []Ref
	// CRDs are those among Objects.
	CRDs []*kube.CRD
	// Redirected are CRDs that stay, and whose conversion still points at a dead run.
	Redirected []Ref
	// Runs describes each dead run.
	Runs []string
	// Live describes the other runs, of any AppHost, that are using the cluster.
	Live []string

	dead   peers
	claims map[Ref]Mode
}

// Empty reports whether there is nothing to take over.
func (rs Remains) Empty() bool { return len(rs.dead) == 0 && len(rs.Objects) == 0 }

// FindRemains looks for what dead runs of this AppHost, or of any, left. It changes nothing.
func (r *Run) FindRemains(ctx context.Context, anyOwner bool) (Remains, error) {
	remains := Remains{claims: map[Ref]Mode{}}
	// CRDs come first: one created after the Leases were read would seem to have no run.
	selector := EphemeralLabel + "=" + Format
	if !anyOwner {
		selector += "," + ownerLabel + "=" + r.owner
	}
	crds, err := r.clients.Metadata.Resource(CRDs).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if apierrors.IsForbidden(err) {
		crds, err = &metav1.PartialObjectMetadataList{}, nil
	}
	if err != nil {
		return remains, fmt.Errorf("looking for CRDs that dead runs left: %w", err)
	}
	all, err := r.lease.peers(ctx)
	if err != nil {
		return remains, err
	}
	for _, p := range all {
		if p.alive {
			remains.Live = append(remains.Live, ptr.Deref(p.lease.Spec.HolderIdentity, p.lease.Name))
		}
		if p.alive || (!anyOwner && p.lease.Labels[ownerLabel] != r.owner) {
			continue
		}
		remains.dead = append(remains.dead, p)
		remains.Runs = append(remains.Runs, fmt.Sprintf("%s (%s)", p.lease.Name, ptr.Deref(p.lease.Spec.HolderIdentity, "")))
		for ref, mode := range p.claims {
			if mode != Use {
				remains.claims[ref] = Own
			} else if remains.claims[ref] == "" {
				remains.claims[ref] = Use
			}
		}
	}
	held := all.holding()
	for _, crd := range crds.Items {
		if ref := CRD(crd.GetName()); !held[ref] {
			remains.claims[ref] = Own
		}
	}
	for _, ref := range sortedRefs(remains.claims) {
		if ref.isSet() {
			members, err := r.members(ctx, ref, held)
			if err != nil {
				return remains, fmt.Errorf("looking up %s: %w", ref, err)
			}
			remains.Objects = append(remains.Objects, members...)
			continue
		}
		o, err := r.Client(ref).Get(ctx, ref.Name, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err), apierrors.IsForbidden(err) && remains.claims[ref] == Use:
		case err != nil:
			return remains, fmt.Errorf("looking up %s: %w", ref, err)
		case remains.claims[ref] == Own && !held.has(ref, r.owner) && Ephemeral(ref, o):
			remains.Objects = append(remains.Objects, ref)
		case ref.IsCRD():
			if record := redirectOf(o); record != nil && !all.alive(record.Run) {
				remains.Redirected = append(remains.Redirected, ref)
			}
		}
	}
	remains.CRDs, err = r.ephemeralCRDs(ctx, remains.Objects)
	return remains, err
}

// TakeOver makes the remains this run's, and stops the cluster from calling the dead runs' webhooks.
func (r *Run) TakeOver(ctx context.Context, remains Remains) (Report, error) {
	for _, mode := range []Mode{Use, Own} {
		refs := slices.DeleteFunc(sortedRefs(remains.claims), func(ref Ref) bool { return remains.claims[ref] != mode })
		if err := r.setClaims(ctx, mode, refs); err != nil {
			return Report{}, err
		}
	}
	// The Leases go first. A run that wakes meanwhile either renews in time and keeps its webhooks, or finds its Lease gone.
	var errs []error
	for _, p := range remains.dead {
		err := r.lease.client.Leases(p.lease.Namespace).Delete(ctx, p.lease.Name, *metav1.NewRVDeletionPrecondition(p.lease.ResourceVersion))
		if err == nil {
			_ = os.Remove(lockPath(p.id))
		} else if !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			errs = append(errs, fmt.Errorf("removing the Lease of a dead run: %w", err))
		}
	}
	report, err := r.ReleaseWebhooks(ctx)
	return report, errors.Join(append(errs, err)...)
}
