package ownership

import (
	"context"
	"encoding/json"
	"fmt"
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

func (ps peers) holding() held {
	held := held{}
	for _, p := range ps {
		for ref, mode := range p.claims {
			if p.alive && mode != leaving {
				held[ref] = true
			}
		}
	}
	return held
}

// removing also counts a run that removes a set with the object in it or, for a set, anything of its resource.
func (ps peers) removing(ref Ref, owner string) bool {
	for _, p := range ps {
		for other, mode := range p.claims {
			overlaps := held{other: true}.has(ref, owner) || (ref.isSet() && other.resource() == ref.resource())
			if p.alive && mode == leaving && overlaps {
				return true
			}
		}
	}
	return false
}

func (ps peers) alive(id string) bool {
	return slices.ContainsFunc(ps, func(p peer) bool { return p.alive && p.id == id })
}

// peers returns every other run that has a Lease.
func (l *lease) peers(ctx context.Context) (peers, error) {
	leases, err := l.list(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing the Leases of other runs: %w", err)
	}
	var found peers
	var now time.Time
	for i := range leases {
		lease := &leases[i]
		p := peer{id: strings.TrimPrefix(lease.Name, leasePrefix), lease: lease, claims: map[Ref]Mode{}}
		if p.id == l.id {
			continue
		}
		var claims []claim
		if lease.Labels[LeaseLabel] != Format || json.Unmarshal([]byte(lease.Annotations[claimsAnnotation]), &claims) != nil {
			if !slices.Contains(l.namespaces, lease.Namespace) {
				// Whoever has rights in one namespace must not be able to stop everybody's runs.
				continue
			}
			return nil, fmt.Errorf("the Lease %s/%s is in a format that this release cannot read: "+
				"use a newer release, or delete the Lease if its run has ended", lease.Namespace, lease.Name)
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

// list returns the runs' Leases in all namespaces or, to a user who may not ask that, in those of ours that they may read.
func (l *lease) list(ctx context.Context) ([]coordinationv1.Lease, error) {
	options := metav1.ListOptions{LabelSelector: LeaseLabel}
	list, refusal := l.client.Leases(metav1.NamespaceAll).List(ctx, options)
	if !apierrors.IsForbidden(refusal) {
		return list.Items, refusal
	}
	var leases []coordinationv1.Lease
	for _, namespace := range l.namespaces {
		list, err := l.client.Leases(namespace).List(ctx, options)
		if err == nil {
			leases, refusal = append(leases, list.Items...), nil
		} else if !apierrors.IsForbidden(err) {
			return nil, err
		}
	}
	return leases, refusal
}

func (l *lease) serverTime(ctx context.Context) (time.Time, error) {
	probe := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{GenerateName: "apphost-clock-"}}
	var now time.Time
	err := l.inAnyNamespace(func(namespace string) error {
		created, err := l.client.Leases(namespace).Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		now = created.CreationTimestamp.Time
		return err
	})
	if err != nil {
		return now, fmt.Errorf("reading the cluster's clock: %w", err)
	}
	return now, nil
}
