package ownership

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/store"
)

const (
	// LeaseNamespace exists in every cluster, so a run need not leave one behind. A user with no rights there has the Lease elsewhere.
	LeaseNamespace = "default"
	leasePrefix    = "apphost-run-"
	// LeaseLabel is on the Lease of every run.
	LeaseLabel       = "operatorhost.dev/run"
	claimsAnnotation = "operatorhost.dev/claims"

	leaseDuration = 60 * time.Second
	renewInterval = leaseDuration / 4
	// checkInterval is how soon a run that was suspended learns that its Lease has gone.
	checkInterval = 2 * time.Second
	checkTimeout  = leaseDuration / 8
)

// ErrLeaseLost says that the run's Lease was deleted or taken. Another run has
// probably taken this one for dead, and removed what it had installed.
var ErrLeaseLost = errors.New("the run has lost its Lease")

type claim struct {
	Ref
	Mode Mode `json:"mode"`
}

// lease is a run's Lease, and the lock file that goes with it.
type lease struct {
	client coordination.LeasesGetter
	// namespaces are where the Lease may go, the preferred one first.
	namespaces        []string
	id, owner, holder string
	status            *leaseStatus

	mu            sync.Mutex
	lock          *store.Life // held from the first write on
	stopHeartbeat context.CancelFunc
	uid           types.UID // of the Lease that was last written
	namespace     string    // where that is
	renewed       time.Time
}

func newLease(client coordination.LeasesGetter, id, owner string) *lease {
	host, _ := os.Hostname()
	return &lease{
		client: client, namespaces: []string{LeaseNamespace}, id: id, owner: owner, holder: fmt.Sprintf("%s, process %d", host, os.Getpid()),
		status: &leaseStatus{changed: make(chan struct{}, 1)},
	}
}

// write records the claims. Once the Lease is lost it fails with ErrLeaseLost, unless retake is set.
func (l *lease) write(ctx context.Context, claims map[Ref]Mode, retake bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lock == nil {
		lock, err := takeLock(l.id)
		if err != nil {
			return fmt.Errorf("recording the run on this machine: %w", err)
		}
		beat, stop := context.WithCancel(context.WithoutCancel(ctx))
		l.lock, l.stopHeartbeat = lock, stop
		go l.heartbeat(beat)
	}
	wanted, err := l.object(claims)
	if err != nil {
		return err
	}
	err = retry.OnError(retry.DefaultRetry, kube.IsRace, func() error {
		current, err := l.read(ctx)
		if err != nil {
			return err
		}
		if l.status.lost() && !retake {
			return ErrLeaseLost
		}
		return l.put(ctx, wanted.DeepCopy(), current)
	})
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("recording the run in a Lease: %w: ask for a Role that may get, list, create, update and delete "+
			"leases.coordination.k8s.io in the namespace %s", err, strings.Join(l.namespaces, " or "))
	}
	if err != nil {
		return fmt.Errorf("recording the run in a Lease: %w", err)
	}
	return nil
}

func (l *lease) object(claims map[Ref]Mode) (*coordinationv1.Lease, error) {
	list := make([]claim, 0, len(claims))
	for _, ref := range sortedRefs(claims) {
		list = append(list, claim{Ref: ref, Mode: claims[ref]})
	}
	encoded, err := json.Marshal(list)
	return &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{
			Name:        leasePrefix + l.id,
			Labels:      map[string]string{LeaseLabel: Format, ownerLabel: l.owner},
			Annotations: map[string]string{claimsAnnotation: string(encoded)},
		},
		Spec: coordinationv1.LeaseSpec{HolderIdentity: &l.holder, LeaseDurationSeconds: new(int32(leaseDuration.Seconds()))},
	}, err
}

// read returns the cluster's Lease or nil, and notes a loss if that is not the one last written. It needs l.mu.
func (l *lease) read(ctx context.Context) (*coordinationv1.Lease, error) {
	if l.namespace == "" {
		return nil, nil
	}
	current, err := l.client.Leases(l.namespace).Get(ctx, leasePrefix+l.id, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		current = nil
	} else if err != nil {
		return nil, err
	}
	if l.uid != "" && (current == nil || current.UID != l.uid || ptr.Deref(current.Spec.HolderIdentity, "") != l.holder) {
		l.status.report(ErrLeaseLost)
	}
	return current, nil
}

// put renews the Lease as next, over current if that is not nil. It needs l.mu.
func (l *lease) put(ctx context.Context, next, current *coordinationv1.Lease) (err error) {
	next.Spec.RenewTime = new(metav1.NowMicro())
	if current == nil {
		// A create that fails may have landed all the same, so each place is noted before it is tried.
		err = l.inAnyNamespace(func(namespace string) error {
			l.namespace = namespace
			created, err := l.client.Leases(namespace).Create(ctx, next, metav1.CreateOptions{})
			if err == nil {
				next = created
			}
			return err
		})
	} else {
		// Without the UID, an update would create a Lease that has just been deleted.
		next.UID, next.ResourceVersion = current.UID, current.ResourceVersion
		next, err = l.client.Leases(l.namespace).Update(ctx, next, metav1.UpdateOptions{})
	}
	if err == nil {
		l.uid, l.renewed = next.UID, time.Now()
	}
	return err
}

// inAnyNamespace tries each of the Lease's places, until the user has rights in one.
func (l *lease) inAnyNamespace(try func(namespace string) error) (err error) {
	for _, namespace := range l.namespaces {
		if err = try(namespace); !apierrors.IsForbidden(err) {
			break
		}
	}
	return err
}

// end stops renewing, and with remove, deletes the Lease.
// A lock file that is kept tells this machine at once that the run is dead.
func (l *lease) end(ctx context.Context, remove bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	var err error
	if l.lock != nil && remove && l.namespace != "" {
		err = kube.IgnoreNotFound(l.client.Leases(l.namespace).Delete(ctx, leasePrefix+l.id, metav1.DeleteOptions{}))
	}
	if l.uid == "" && apierrors.IsForbidden(err) {
		// The user could not create it either.
		err = nil
	}
	l.unlock(remove && err == nil)
	return err
}

// abandon is end for a cluster that is about to be destroyed.
func (l *lease) abandon() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unlock(true)
}

func (l *lease) unlock(removeFile bool) {
	if l.lock == nil {
		return
	}
	l.stopHeartbeat()
	l.lock.Release()
	if removeFile {
		_ = os.Remove(lockPath(l.id))
	}
	l.lock, l.uid = nil, ""
}
