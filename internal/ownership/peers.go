package ownership

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// peer is another run, as its Lease shows it.
type peer struct {
	id     string
	lease  *coordinationv1.Lease
	claims map[Ref]Mode
	alive  bool
}

type peers []peer

func (ps peers) holding() map[Ref]bool {
	held := map[Ref]bool{}
	for _, p := range ps {
		for ref, mode := range p.claims {
			if p.alive && mode != leaving {
				held[ref] = true
			}
		}
	}
	return held
}

func (ps peers) removing(ref Ref) bool {
	return slices.ContainsFunc(ps, func(p peer) bool { return p.alive && p.claims[ref] == leaving })
}

func (ps peers) alive(id string) bool {
	return slices.ContainsFunc(ps, func(p peer) bool { return p.alive && p.id == id })
}

func (r *Run) peers(ctx context.Context) (peers, error) {
	list, err := r.leases.List(ctx, metav1.ListOptions{LabelSelector: leaseLabel})
	if err != nil {
		return nil, fmt.Errorf("listing the Leases of other runs: %w", err)
	}
	var found peers
	var now time.Time
	for i := range list.Items {
		lease := &list.Items[i]
		p := peer{id: strings.TrimPrefix(lease.Name, leasePrefix), lease: lease, claims: map[Ref]Mode{}}
		if p.id == r.id {
			continue
		}
		var claims []claim
		if lease.Labels[leaseLabel] != Format || json.Unmarshal([]byte(lease.Annotations[claimsAnnotation]), &claims) != nil {
			return nil, fmt.Errorf("the Lease %s/%s is in a format that this release cannot read: use a newer release, or delete the Lease if its run has ended",
				LeaseNamespace, lease.Name)
		}
		for _, c := range claims {
			p.claims[c.Ref] = c.Mode
		}
		var known bool
		if p.alive, known = lockHeld(lockPath(p.id)); !known {
			if now.IsZero() {
				if now, err = r.serverTime(ctx); err != nil {
					return nil, err
				}
			}
			p.alive = now.Before(expiry(lease))
		}
		found = append(found, p)
	}
	return found, nil
}

// expiry goes by the server's clock, so that a machine with a wrong one never takes a live run for dead.
func expiry(lease *coordinationv1.Lease) time.Time {
	written := lease.CreationTimestamp.Time
	for _, entry := range lease.ManagedFields {
		if entry.Time != nil && entry.Time.After(written) {
			written = entry.Time.Time
		}
	}
	return written.Add(time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second)
}

func (r *Run) serverTime(ctx context.Context) (time.Time, error) {
	probe, err := r.leases.Create(ctx, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{GenerateName: "apphost-clock-"}},
		metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err != nil {
		return time.Time{}, fmt.Errorf("reading the cluster's clock: %w", err)
	}
	return probe.CreationTimestamp.Time, nil
}

// Remains is what dead runs left in a cluster.
type Remains struct {
	// Objects would be removed.
	Objects []Ref
	// Redirected are CRDs that stay, and whose conversion still points at a dead run.
	Redirected []Ref
	// Runs describes each dead run.
	Runs []string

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
	crds, err := r.objects.Resource(CRDs).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return remains, fmt.Errorf("looking for CRDs that dead runs left: %w", err)
	}
	all, err := r.peers(ctx)
	if err != nil {
		return remains, err
	}
	for _, p := range all {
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
		o, err := r.Client(ref).Get(ctx, ref.Name, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err):
		case err != nil:
			return remains, fmt.Errorf("looking up %s: %w", ref, err)
		case remains.claims[ref] == Own && !held[ref] && Ephemeral(ref, o):
			remains.Objects = append(remains.Objects, ref)
		case ref.IsCRD():
			if record := redirectOf(o); record != nil && !all.alive(record.Run) {
				remains.Redirected = append(remains.Redirected, ref)
			}
		}
	}
	return remains, nil
}

// TakeOver makes the remains this run's, and stops the cluster from calling the dead runs' webhooks.
func (r *Run) TakeOver(ctx context.Context, remains Remains) (Report, error) {
	for _, mode := range []Mode{Use, Own} {
		refs := slices.DeleteFunc(sortedRefs(remains.claims), func(ref Ref) bool { return remains.claims[ref] != mode })
		if err := r.setClaims(ctx, mode, refs); err != nil {
			return Report{}, err
		}
	}
	report, err := r.ReleaseWebhooks(ctx)
	for _, p := range remains.dead {
		gone := r.leases.Delete(ctx, p.lease.Name, *metav1.NewRVDeletionPrecondition(p.lease.ResourceVersion))
		if gone == nil {
			_ = os.Remove(lockPath(p.id))
		} else if !apierrors.IsNotFound(gone) && !apierrors.IsConflict(gone) {
			err = errors.Join(err, fmt.Errorf("removing the Lease of a dead run: %w", gone))
		}
	}
	return report, err
}
