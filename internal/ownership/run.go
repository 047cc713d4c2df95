package ownership

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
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

const (
	requestTimeout = 30 * time.Second
	pollInterval   = 25 * time.Millisecond
)

// Run is one run's presence in one cluster. It writes nothing until its first claim.
type Run struct {
	id, owner string
	objects   dynamic.Interface
	leases    coordination.LeaseInterface
	crds      apiextensions.CustomResourceDefinitionInterface

	mu     sync.Mutex
	claims map[Ref]Mode
	// wanted are claimed as Own, and not merely taken over. Another part of the run that only uses one does not undo that.
	wanted        map[Ref]bool
	lock          *flock.Flock // held from the first claim on
	stopHeartbeat context.CancelFunc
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
	objects, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	leases, err := coordination.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	crds, err := apiextensions.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &Run{
		id: strings.ToLower(rand.Text()[:10]), owner: owner, claims: map[Ref]Mode{}, wanted: map[Ref]bool{},
		objects: objects, leases: leases.Leases(LeaseNamespace), crds: crds.CustomResourceDefinitions(),
	}, nil
}

// ID is unique to this run, and fit for use in names.
func (r *Run) ID() string { return r.id }

// Client returns the client for an object's resource and namespace.
func (r *Run) Client(ref Ref) dynamic.ResourceInterface {
	return r.objects.Resource(ref.resource()).Namespace(ref.Namespace)
}

// CRDClient returns a typed client that writes as this run.
func (r *Run) CRDClient() apiextensions.CustomResourceDefinitionInterface { return r.crds }

// Claim records that this run uses the objects, which need not exist yet, and
// returns those that another live run uses too. Read an object after claiming it.
func (r *Run) Claim(ctx context.Context, mode Mode, refs ...Ref) (shared map[Ref]bool, err error) {
	if len(refs) == 0 {
		return nil, nil
	}
	if err := r.Record(ctx, mode, refs...); err != nil {
		return nil, err
	}
	err = wait.PollUntilContextTimeout(ctx, 4*pollInterval, 2*leaseDuration, true, func(ctx context.Context) (bool, error) {
		peers, err := r.peers(ctx)
		if err != nil {
			return false, err
		}
		shared = peers.holding()
		return !slices.ContainsFunc(refs, peers.removing), nil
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
	claims := maps.Clone(r.claims)
	for _, ref := range refs {
		if mode == Use && r.wanted[ref] {
			continue
		}
		if claims[ref] = mode; mode == "" {
			delete(r.wanted, ref)
			delete(claims, ref)
		}
	}
	if maps.Equal(claims, r.claims) {
		return nil
	}
	if err := r.writeLease(ctx, claims); err != nil {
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
	return slices.SortedFunc(maps.Keys(set), func(a, b Ref) int { return strings.Compare(a.String(), b.String()) })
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
	return report, errors.Join(err, r.endLease(ctx, err == nil))
}

// ReleaseWebhooks stops the cluster from calling this run's processes.
func (r *Run) ReleaseWebhooks(ctx context.Context) (Report, error) {
	report, err := r.Release(ctx, Ref.IsWebhook)
	return report, errors.Join(err, r.restoreConversions(ctx))
}

// Abandon ends a run whose cluster is about to be destroyed. It only lists the finalizers that will not run.
func (r *Run) Abandon(ctx context.Context) Report {
	var report Report
	_ = r.EachOwnedKind(ctx, func(kind Ref) error {
		instances, err := r.Client(kind).List(ctx, listAll)
		if err == nil {
			report.Skipped = append(report.Skipped, skippedFinalizers(instances.Items)...)
		}
		return nil
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unlock(true)
	return report
}
