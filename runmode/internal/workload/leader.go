package workload

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/runmode/internal/supervisor"
)

const (
	leaseTimeout = 2 * time.Second
	// votingTime is how long a process gets to take a Lease that is free, before it counts as waiting.
	votingTime = 500 * time.Millisecond
)

// leader follows one process's election, for an operator whose leader election could not be switched off.
// It goes by the process's own output, since nothing in a Lease says which local process its holder is.
type leader struct {
	leases coordination.LeasesGetter

	mu sync.Mutex
	// campaigns is by Lease. An operator may have one for each of its controllers.
	campaigns map[leaseName]*campaign
}

type leaseName = types.NamespacedName

type campaign struct {
	began time.Time
	// identity is nil until the process has won. It gives the name under which the process holds the Lease.
	identity func() (string, error)
}

func newLeader(leases coordination.LeasesGetter) *leader {
	return &leader{leases: leases, campaigns: map[leaseName]*campaign{}}
}

func (l *leader) observe(line string) {
	lease, won, ok := kube.ParseElection(line)
	if !ok {
		return
	}
	c := &campaign{began: time.Now()}
	if won {
		c.identity = sync.OnceValues(func() (string, error) { return l.holder(context.Background(), lease) })
		// Read now, as somebody else may hold the Lease by the time that the process ends.
		go func() { _, _ = c.identity() }()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.campaigns[lease] = c
}

func (l *leader) holder(ctx context.Context, name leaseName) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, leaseTimeout)
	defer cancel()
	lease, err := l.leases.Leases(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	if err != nil {
		return "", kube.IgnoreNotFound(err)
	}
	return ptr.Deref(lease.Spec.HolderIdentity, ""), nil
}

func (l *leader) snapshot() map[leaseName]*campaign {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.campaigns)
}

func (l *leader) campaigned() bool { return len(l.snapshot()) > 0 }

// undecided reports whether the process has only just asked for a Lease.
func (l *leader) undecided() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(l.snapshot())), (*campaign).undecided)
}

func (c *campaign) undecided() bool { return c.identity == nil && time.Since(c.began) < votingTime }

// anyHeld reports whether somebody other than a run holds a Lease in a namespace.
func (l *leader) anyHeld(ctx context.Context, namespace string) bool {
	ctx, cancel := context.WithTimeout(ctx, leaseTimeout)
	defer cancel()
	list, err := l.leases.Leases(namespace).List(ctx, metav1.ListOptions{LabelSelector: "!" + ownership.LeaseLabel})
	return err == nil && slices.ContainsFunc(list.Items, func(lease coordinationv1.Lease) bool {
		return ptr.Deref(lease.Spec.HolderIdentity, "") != ""
	})
}

// check fails while the process waits for a Lease.
func (l *leader) check(ctx context.Context) error {
	campaigns := l.snapshot()
	for _, lease := range slices.SortedFunc(maps.Keys(campaigns), func(a, b leaseName) int { return strings.Compare(a.String(), b.String()) }) {
		if c := campaigns[lease]; c.identity != nil || c.undecided() {
			continue
		}
		text := "it reconciles nothing while it waits for the leader Lease " + lease.String()
		if holder, _ := l.holder(ctx, lease); holder != "" {
			text += fmt.Sprintf(", which %q holds: stop that copy, or switch leader election off for local runs", holder)
		}
		return supervisor.StandbyError(text)
	}
	return nil
}

// release frees the Leases that the process, which has ended, still holds. Its successor would otherwise wait for them to expire.
func (l *leader) release() error {
	var errs []error
	for lease, c := range l.snapshot() {
		if c.identity == nil {
			continue
		}
		identity, err := c.identity()
		if identity != "" {
			err = retry.RetryOnConflict(retry.DefaultRetry, func() error { return l.free(lease, identity) })
		}
		// With no cluster, no successor waits.
		if !kube.Transient(err) {
			errs = append(errs, kube.IgnoreNotFound(err))
		}
	}
	return errors.Join(errs...)
}

// free does what client-go does for a leader that steps down.
func (l *leader) free(name leaseName, identity string) error {
	ctx, cancel := context.WithTimeout(context.Background(), leaseTimeout)
	defer cancel()
	leases := l.leases.Leases(name.Namespace)
	lease, err := leases.Get(ctx, name.Name, metav1.GetOptions{})
	if err != nil || ptr.Deref(lease.Spec.HolderIdentity, "") != identity {
		return err
	}
	lease.Spec.HolderIdentity, lease.Spec.LeaseDurationSeconds = ptr.To(""), ptr.To[int32](1)
	_, err = leases.Update(ctx, lease, metav1.UpdateOptions{})
	return err
}
