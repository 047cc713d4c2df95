package ownership

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/operatorhost/operatorhost/internal/kube"
)

// Mode is what a claim means.
type Mode string

const (
	// Own uses the object and removes it if this run is its last user.
	Own Mode = "own"
	// Use keeps others from removing the object, and never removes it.
	Use Mode = "use"
	// leaving announces a removal. A run writes its own claim before it reads
	// the others', so of one that leaves and one that joins, at least one sees the other.
	leaving Mode = "leaving"
)

const requestTimeout = 30 * time.Second

// Run is one run's presence in one cluster. It writes nothing until its first claim.
type Run struct {
	// Guard may be set before the first claim. Without one, a CRD is deleted with no word of its instances.
	Guard Guard

	id, owner string
	clients   *kube.Clients
	lease     *lease
	// written holds, by Ref, the desired object that Ensure was last given with Update.
	written sync.Map

	mu     sync.Mutex
	claims map[Ref]Mode
	// wanted are claimed as Own, and not merely taken over. Another part of the run that only uses one does not undo that.
	wanted map[Ref]bool
}

// New prepares a run. The owner is the same for every run of one AppHost.
func New(config *rest.Config, owner string) (*Run, error) {
	if problems := validation.IsDNS1123Label(owner); len(problems) > 0 {
		return nil, fmt.Errorf("the owner %q is not valid: %s", owner, strings.Join(problems, "; "))
	}
	config = rest.CopyConfig(config)
	// The API server takes the field manager's name from this.
	config.UserAgent = FieldManager
	if config.Timeout == 0 {
		config.Timeout = requestTimeout
	}
	if config.QPS == 0 {
		config.QPS = -1
	}
	clients, err := kube.NewClients(config)
	if err != nil {
		return nil, err
	}
	id := strings.ToLower(rand.Text()[:10])
	return &Run{
		id: id, owner: owner, clients: clients, claims: map[Ref]Mode{}, wanted: map[Ref]bool{},
		lease: newLease(clients.Typed.CoordinationV1(), id, owner),
	}, nil
}

// UseNamespaces names where else the Lease may go, for a user with no rights in LeaseNamespace. Call it before the first claim.
func (r *Run) UseNamespaces(names ...string) {
	for _, name := range names {
		if name != "" && !slices.Contains(r.lease.namespaces, name) {
			r.lease.namespaces = append(r.lease.namespaces, name)
		}
	}
}

// ID is unique to this run, and fit for use in names.
func (r *Run) ID() string { return r.id }

// Client returns the client for an object's resource and namespace.
func (r *Run) Client(ref Ref) dynamic.ResourceInterface {
	return r.clients.Dynamic.Resource(ref.resource()).Namespace(ref.Namespace)
}

// Clients write under the run's field manager, and give each request 30 s.
func (r *Run) Clients() *kube.Clients { return r.clients }

// LeaseErr returns nil while the run holds its Lease, or has not needed one yet. It
// returns ErrLeaseLost from when the Lease is found deleted or taken until Reacquire.
// Any other error is why the latest renewal failed. The Lease is checked every 2 s.
func (r *Run) LeaseErr() error { return r.lease.status.get() }

// LeaseChanged gets a value when LeaseErr moves between nil, ErrLeaseLost and
// another error. It is for one receiver, is never closed, and merges changes that come close together.
func (r *Run) LeaseChanged() <-chan struct{} { return r.lease.status.changed }

// Reacquire takes a lost Lease again, and forgets what the run believed to be in the
// cluster. The caller then installs everything again, as any of it may be gone.
//
// Until then Claim, Record and Ensure fail with ErrLeaseLost. Release and Close work either way.
func (r *Run) Reacquire(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	// The claims stay, so that whatever has survived is still removed in the end.
	if err := r.lease.write(ctx, r.claims, true); err != nil {
		return err
	}
	r.written.Clear()
	r.clients.Mapper.ResetWithContext(ctx)
	r.lease.status.set(nil)
	return nil
}

// Claim records that this run uses the objects, which need not exist yet, and
// returns those that another live run uses too. Read an object after claiming it.
func (r *Run) Claim(ctx context.Context, mode Mode, refs ...Ref) (shared map[Ref]bool, err error) {
	if len(refs) == 0 {
		return nil, nil
	}
	if err := r.Record(ctx, mode, refs...); err != nil {
		return nil, err
	}
	err = kube.Until(ctx, 2*leaseDuration, func(ctx context.Context) error {
		peers, err := r.lease.peers(ctx)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(refs, func(ref Ref) bool { return peers.removing(ref, r.owner) }); i >= 0 {
			return kube.NotYet("another run is removing %s", refs[i])
		}
		shared = peers.holding()
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("looking for other runs that use %s: %w", refs[0], err)
	}
	return shared, nil
}

// Record is Claim for objects that are about to be created, where no other run matters.
func (r *Run) Record(ctx context.Context, mode Mode, refs ...Ref) error {
	r.mu.Lock()
	for _, ref := range refs {
		r.wanted[ref] = r.wanted[ref] || mode == Own
	}
	r.mu.Unlock()
	return r.setClaims(ctx, mode, refs)
}

// Spare makes sure that this run does not remove objects that it took over. It claims nothing new.
func (r *Run) Spare(ctx context.Context, refs ...Ref) error {
	return r.setClaims(ctx, Use, r.claimed(func(ref Ref) bool { return slices.Contains(refs, ref) }))
}

// setClaims sets the mode of each claim, or drops it for "".
func (r *Run) setClaims(ctx context.Context, mode Mode, refs []Ref) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	// Letting go needs the Lease too, as that is where other runs see a removal announced.
	lettingGo := mode == leaving || mode == ""
	if r.lease.status.lost() && !lettingGo {
		return ErrLeaseLost
	}
	claims := maps.Clone(r.claims)
	for _, ref := range refs {
		if mode == Use && r.wanted[ref] {
			continue
		}
		claims[ref] = mode
		if mode == "" {
			delete(r.wanted, ref)
			delete(claims, ref)
		}
	}
	if maps.Equal(claims, r.claims) {
		return nil
	}
	if err := r.lease.write(ctx, claims, lettingGo); err != nil {
		return err
	}
	r.claims = claims
	return nil
}

func (r *Run) claimed(match func(Ref) bool) []Ref {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(sortedRefs(r.claims), func(ref Ref) bool { return !match(ref) })
}

func sortedRefs[V any](set map[Ref]V) []Ref {
	return slices.SortedFunc(maps.Keys(set), func(a, b Ref) int {
		return cmp.Or(strings.Compare(a.String(), b.String()), strings.Compare(a.Name, b.Name))
	})
}

// Close lets go of everything, webhooks first. If something cannot be removed,
// the Lease stays, so that the next run or a clean finds it.
func (r *Run) Close(ctx context.Context) (Report, error) {
	report, err := r.ReleaseWebhooks(ctx)
	for _, match := range []func(Ref) bool{Ref.IsCRD, func(ref Ref) bool { return !ref.IsCRD() }} {
		more, moreErr := r.Release(ctx, match)
		report.add(more)
		err = errors.Join(err, moreErr)
	}
	return report, errors.Join(err, r.lease.end(ctx, err == nil))
}

// ReleaseWebhooks stops the cluster from calling this run's processes.
func (r *Run) ReleaseWebhooks(ctx context.Context) (Report, error) {
	report, err := r.Release(ctx, Ref.IsWebhook)
	return report, errors.Join(err, r.restoreConversions(ctx))
}

// Abandon ends a run whose cluster is about to be destroyed. It only lists the finalizers that will not run.
func (r *Run) Abandon(ctx context.Context) Report {
	var report Report
	crds, _ := r.OwnedCRDs(ctx)
	instances := make([][]kube.Instance, len(crds))
	var group errgroup.Group
	group.SetLimit(parallelCRDs)
	for i, crd := range crds {
		group.Go(func() error {
			instances[i], _ = r.clients.Instances(ctx, crd)
			return nil
		})
	}
	_ = group.Wait()
	report.skip(slices.Concat(instances...)...)
	r.lease.abandon()
	return report
}
