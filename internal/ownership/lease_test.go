package ownership

import (
	"errors"
	"net/http"
	"path"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/internal/testenv"
)

// nextLeaseErr waits for less than a renewal takes to come round, since a run must find out sooner.
func (f fixture) nextLeaseErr(r *Run) error {
	f.Helper()
	select {
	case <-r.LeaseChanged():
	case <-time.After(renewInterval - checkInterval):
		f.Fatalf("the Lease's status stays %v", r.LeaseErr())
	}
	return r.LeaseErr()
}

func TestALostLeaseIsNotTakenAgainInSilence(t *testing.T) {
	for _, how := range []string{"deleted", "made anew", "taken"} {
		t.Run(how, func(t *testing.T) {
			f, ctx := newFixture(t), t.Context()
			r, secret := f.run(f.id), f.secret("{url: ours}")
			f.update(r, secret, Created)

			leases := f.user.Typed.CoordinationV1().Leases(LeaseNamespace)
			lease, err := leases.Get(ctx, leasePrefix+r.ID(), metav1.GetOptions{})
			testenv.Must(t, err)
			if how == "taken" {
				lease.Spec.HolderIdentity = new("somebody else")
				_, err = leases.Update(ctx, lease, metav1.UpdateOptions{})
			} else {
				err = leases.Delete(ctx, lease.Name, metav1.DeleteOptions{})
			}
			testenv.Must(t, err)
			if how == "made anew" {
				lease.ResourceVersion = ""
				_, err = leases.Create(ctx, lease, metav1.CreateOptions{})
				testenv.Must(t, err)
			}
			f.patch("colleague", secret, `{"stringData": {"url": "theirs"}}`)

			if err := f.nextLeaseErr(r); !errors.Is(err, ErrLeaseLost) {
				t.Fatalf("the Lease's status is %v", err)
			}
			if _, err := r.Claim(ctx, Own, CRD("things."+f.id+".test")); !errors.Is(err, ErrLeaseLost) {
				t.Errorf("a claim with no Lease: %v", err)
			}
			if _, err := leases.Get(ctx, lease.Name, metav1.GetOptions{}); how == "deleted" && !apierrors.IsNotFound(err) {
				t.Errorf("the Lease is back (%v)", err)
			}

			testenv.Must(t, r.Reacquire(ctx))
			testenv.Must(t, f.nextLeaseErr(r))
			f.update(r, secret, Updated)
			f.wantSecret(map[string]string{"url": "ours"})
			f.update(f.run(f.id), secret, Shared)
		})
	}
}

func TestARunThatLostItsLeaseStillCleansUp(t *testing.T) {
	f := newFixture(t)
	r, secret := f.run(f.id), f.secret("{}")
	f.update(r, secret, Created)
	leases := f.user.Typed.CoordinationV1().Leases(LeaseNamespace)
	testenv.Must(t, leases.Delete(t.Context(), leasePrefix+r.ID(), metav1.DeleteOptions{}))

	_, err := r.Close(t.Context())
	testenv.Must(t, err)
	if _, err := leases.Get(t.Context(), leasePrefix+r.ID(), metav1.GetOptions{}); !apierrors.IsNotFound(err) || f.live(secret) != nil {
		t.Errorf("the Lease (%v) or the Secret is left", err)
	}
}

// A run that wakes in the middle of a takeover has only its Lease to tell it that its webhooks are gone.
func TestATakeOverRemovesTheLeaseBeforeTheWebhooks(t *testing.T) {
	f := newFixture(t)
	var deleted []string
	f.user.Config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(req *http.Request) (*http.Response, error) {
			if req.Method == http.MethodDelete {
				deleted = append(deleted, path.Base(path.Dir(req.URL.Path)))
			}
			return next.RoundTrip(req)
		})
	})
	dead := f.run(f.id)
	webhooks := f.object("{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: ID}}")
	f.update(dead, webhooks, Created)
	f.kill(dead)
	f.takeOver(f.run(f.id))
	if want := []string{"leases", "validatingwebhookconfigurations"}; !slices.Equal(deleted, want) {
		t.Errorf("deleted %v, want %v", deleted, want)
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func TestRenewalsAreMadeAndTheirFailuresShow(t *testing.T) {
	f := newFixture(t)
	var offline atomic.Bool
	f.user.Config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(req *http.Request) (*http.Response, error) {
			if offline.Load() {
				return nil, errors.New("no network")
			}
			return next.RoundTrip(req)
		})
	})
	r := f.run(f.id)
	f.update(r, f.secret("{}"), Created)

	offline.Store(true)
	testenv.ErrorContains(t, f.nextLeaseErr(r), "renewing", "no network")
	woken := time.Now()
	r.lease.mu.Lock()
	r.lease.renewed = woken.Add(-time.Hour)
	r.lease.mu.Unlock()
	offline.Store(false)
	testenv.Must(t, f.nextLeaseErr(r))

	lease, err := f.user.Typed.CoordinationV1().Leases(LeaseNamespace).Get(t.Context(), leasePrefix+r.ID(), metav1.GetOptions{})
	if err != nil || lease.Spec.RenewTime.Time.Before(woken) {
		t.Errorf("the Lease was last renewed at %v (%v)", lease.Spec.RenewTime, err)
	}
}
