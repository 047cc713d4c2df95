package ownership

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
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

// peers returns every other run that has a Lease.
func (l *lease) peers(ctx context.Context) (peers, error) {
	list, err := l.client.List(ctx, metav1.ListOptions{LabelSelector: LeaseLabel})
	if err != nil {
		return nil, fmt.Errorf("listing the Leases of other runs: %w", err)
	}
	var found peers
	var now time.Time
	for i := range list.Items {
		lease := &list.Items[i]
		p := peer{id: strings.TrimPrefix(lease.Name, leasePrefix), lease: lease, claims: map[Ref]Mode{}}
		if p.id == l.id {
			continue
		}
		var claims []claim
		if lease.Labels[LeaseLabel] != Format || json.Unmarshal([]byte(lease.Annotations[claimsAnnotation]), &claims) != nil {
			return nil, fmt.Errorf("the Lease %s/%s is in a format that this release cannot read: "+
				"use a newer release, or delete the Lease if its run has ended", LeaseNamespace, lease.Name)
		}
		for _, c := range claims {
			p.claims[c.Ref] = c.Mode
		}
		held, local := lockHeld(lockPath(p.id))
		if !local && now.IsZero() {
			if now, err = l.serverTime(ctx); err != nil {
				return nil, err
			}
		}
		p.alive = held
		if !local {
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

func (l *lease) serverTime(ctx context.Context) (time.Time, error) {
	probe, err := l.client.Create(ctx, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{GenerateName: "apphost-clock-"}},
		metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err != nil {
		return time.Time{}, fmt.Errorf("reading the cluster's clock: %w", err)
	}
	return probe.CreationTimestamp.Time, nil
}
