package ownership

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/state"
)

const (
	// LeaseNamespace exists in every cluster, so a run need not leave one behind.
	LeaseNamespace   = "default"
	leasePrefix      = "apphost-run-"
	leaseLabel       = "operatorhost.dev/run"
	claimsAnnotation = "operatorhost.dev/claims"
	leaseDuration    = 60 * time.Second
)

type claim struct {
	Ref
	Mode Mode `json:"mode"`
}

// writeLease needs r.mu.
func (r *Run) writeLease(ctx context.Context, claims map[Ref]Mode) error {
	if r.lock == nil {
		if err := r.takeLock(); err != nil {
			return fmt.Errorf("recording the run on this machine: %w", err)
		}
		var beat context.Context
		beat, r.stopHeartbeat = context.WithCancel(context.WithoutCancel(ctx))
		go r.heartbeat(beat)
	}
	list := make([]claim, 0, len(claims))
	for _, ref := range sortedRefs(claims) {
		list = append(list, claim{Ref: ref, Mode: claims[ref]})
	}
	encoded, err := json.Marshal(list)
	if err != nil {
		return err
	}
	host, _ := os.Hostname()
	lease := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{
			Name:        leasePrefix + r.id,
			Labels:      map[string]string{leaseLabel: Format, ownerLabel: r.owner},
			Annotations: map[string]string{claimsAnnotation: string(encoded)},
		},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity:       ptr.To(fmt.Sprintf("%s, process %d", host, os.Getpid())),
			LeaseDurationSeconds: ptr.To(int32(leaseDuration.Seconds())),
			RenewTime:            ptr.To(metav1.NowMicro()),
		},
	}
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		current, err := r.leases.Get(ctx, lease.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			lease.ResourceVersion = ""
			_, err = r.leases.Create(ctx, lease, metav1.CreateOptions{})
		} else if err == nil {
			lease.ResourceVersion = current.ResourceVersion
			_, err = r.leases.Update(ctx, lease, metav1.UpdateOptions{})
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("recording the run in a Lease in the namespace %q: %w", LeaseNamespace, err)
	}
	return nil
}

func (r *Run) heartbeat(ctx context.Context) {
	tick := time.NewTicker(leaseDuration / 4)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		r.mu.Lock()
		if ctx.Err() == nil {
			// A missed beat is made up for by the next. It is never cancelled, or it could land after the Lease's removal.
			beat, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaseDuration/8)
			_ = r.writeLease(beat, r.claims)
			cancel()
		}
		r.mu.Unlock()
	}
}

func (r *Run) endLease(ctx context.Context, finished bool) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	var err error
	if r.lock != nil && finished {
		if err = r.leases.Delete(ctx, leasePrefix+r.id, metav1.DeleteOptions{}); apierrors.IsNotFound(err) {
			err = nil
		}
	}
	r.unlock(finished && err == nil)
	return err
}

// unlock needs r.mu. A lock file that is kept tells this machine at once that the run is dead.
func (r *Run) unlock(remove bool) {
	if r.lock == nil {
		return
	}
	r.stopHeartbeat()
	_ = r.lock.Close()
	if remove {
		_ = os.Remove(r.lock.Path())
	}
	r.lock = nil
}

func lockPath(id string) string {
	return filepath.Join(state.UserDir(), "runs", filepath.Base(id)+".lock")
}

func (r *Run) takeLock() error {
	dir := filepath.Dir(lockPath(r.id))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	pruneLocks(dir)
	lock := flock.New(lockPath(r.id))
	if err := lock.Lock(); err != nil {
		return err
	}
	r.lock = lock
	return nil
}

// pruneLocks removes the files of dead runs whose Leases have long expired.
func pruneLocks(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			if held, known := lockHeld(path); known && !held {
				_ = os.Remove(path)
			}
		}
	}
}

// lockHeld asks the kernel whether a run lives. Only runs of this user on this machine are known.
func lockHeld(path string) (held, known bool) {
	probe := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return !free, err == nil
}
