package crdlifecycle_test

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

func TestPolicyTable(t *testing.T) {
	for _, c := range []struct {
		policy                crdlifecycle.Policy
		before, during, after string // the schema in the cluster; the project's is "new"
		warning, failure      string
	}{
		{policy: crdlifecycle.Ephemeral, before: "missing", during: "new", after: "missing"},
		{policy: crdlifecycle.Ephemeral, before: "new", during: "new", after: "new"},
		{policy: crdlifecycle.Ephemeral, before: "old", during: "old", after: "old", warning: "differs"},
		{policy: crdlifecycle.Persistent, before: "missing", during: "new", after: "new"},
		{policy: crdlifecycle.Persistent, before: "old", during: "new", after: "new"},
		{policy: crdlifecycle.Require, before: "missing", during: "missing", after: "missing", failure: "required CRDs are missing"},
		{policy: crdlifecycle.Require, before: "old", during: "old", after: "old"},
		{policy: crdlifecycle.Skip, before: "missing", during: "missing", after: "missing"},
		{policy: crdlifecycle.Skip, before: "old", during: "old", after: "old"},
	} {
		t.Run(fmt.Sprintf("%s with %s", c.policy, c.before), func(t *testing.T) {
			f := newFixture(t)
			var thing metav1.Object
			var before *definition
			if c.before != "missing" {
				f.install(f.crd(c.before))
				thing, before = f.addThing("example.test/hold"), f.get()
			}
			s := f.session()
			changes, err := s.Apply(t.Context(), c.policy, []*definition{f.crd("new")})
			if c.failure != "" {
				testenv.ErrorContains(t, err, c.failure)
			} else {
				testenv.Must(t, err)
			}
			for _, change := range changes {
				if (change.Warning == "") != (c.warning == "") || !strings.Contains(change.Warning, c.warning) {
					t.Errorf("warning %q, want %q", change.Warning, c.warning)
				}
			}
			if got := f.schema(); got != c.during {
				t.Errorf("during the run the CRD is %s, want %s", got, c.during)
			}
			if c.during != "missing" {
				_, err := f.things().List(t.Context(), metav1.ListOptions{})
				testenv.Must(t, err)
			}
			f.close(s)
			if got := f.schema(); got != c.after {
				t.Fatalf("afterwards the CRD is %s, want %s", got, c.after)
			}
			if before == nil {
				return
			}
			if c.before == c.after && written(f.get()) != written(before) {
				t.Error("the CRD was written to")
			}
			now, err := f.things().Get(t.Context(), "one", metav1.GetOptions{})
			if err != nil || now.GetResourceVersion() != thing.GetResourceVersion() {
				t.Errorf("the instance did not stay as it was: %v, %v", now, err)
			}
		})
	}
}

func TestRequireNamesAllThatIsWrong(t *testing.T) {
	f := newFixture(t)
	f.install(f.crd("old"))
	newer := f.crd("new")
	newer.Spec.Versions[0].Name = "v2"
	err := f.session().Check(t.Context(), crdlifecycle.Require, []*definition{newer, f.crd("", "bolts"), f.crd("", "nuts")})
	testenv.ErrorContains(t, err, "does not serve v2", "bolts."+f.id, "nuts."+f.id)
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func TestFailedLookupChangesNothing(t *testing.T) {
	for _, policy := range []crdlifecycle.Policy{crdlifecycle.Ephemeral, crdlifecycle.Persistent, crdlifecycle.Require} {
		for _, status := range []int{http.StatusForbidden, http.StatusInternalServerError, 0} {
			t.Run(fmt.Sprintf("%s with %s", policy, cmp.Or(http.StatusText(status), "a timeout")), func(t *testing.T) {
				f := newFixture(t)
				var writes atomic.Int32
				faulty := f
				faulty.config = rest.CopyConfig(f.config)
				faulty.config.Wrap(func(next http.RoundTripper) http.RoundTripper {
					return transportFunc(func(req *http.Request) (*http.Response, error) {
						if req.Method != http.MethodGet && !req.URL.Query().Has("dryRun") {
							writes.Add(1)
						}
						if !strings.Contains(req.URL.Path, "/nuts.") {
							return next.RoundTrip(req)
						}
						if status == 0 {
							return nil, context.DeadlineExceeded
						}
						failure := httptest.NewRecorder()
						failure.WriteHeader(status)
						return failure.Result(), nil
					})
				})
				s := faulty.session()
				_, err := s.Apply(t.Context(), policy, []*definition{f.crd("new"), f.crd("new", "nuts")})
				if policy == crdlifecycle.Require && status == http.StatusForbidden {
					// Discovery answers a user who may not read CRDs.
					testenv.ErrorContains(t, err, "required CRDs are missing", "nuts.")
				} else {
					testenv.ErrorContains(t, err, "cannot tell whether the CRD nuts.")
				}
				f.close(s)
				if n := writes.Load(); n > 0 || f.get() != nil {
					t.Errorf("%d writes were made", n)
				}
			})
		}
	}
}

func TestTerminatingIsNotPresent(t *testing.T) {
	f := newFixture(t)
	f.install(f.crd("old"))
	f.addThing("example.test/hold")
	testenv.Must(t, f.crds.Delete(t.Context(), f.crd("").Name, metav1.DeleteOptions{}))
	for _, policy := range []crdlifecycle.Policy{crdlifecycle.Require, crdlifecycle.Ephemeral} {
		s := f.session()
		_, err := s.Apply(t.Context(), policy, []*definition{f.crd("new")})
		testenv.ErrorContains(t, err, "Terminating")
		f.close(s)
	}
	thing, err := f.things().Get(t.Context(), "one", metav1.GetOptions{})
	if err != nil || len(thing.GetFinalizers()) != 1 {
		t.Errorf("somebody else's finalizer was cleared: %v, %v", thing, err)
	}
}

func TestPersistentRefusesBeforeAnyWrite(t *testing.T) {
	f := newFixture(t)
	f.install(f.crd("old"))
	dropped := f.crd("new")
	dropped.Spec.Versions[0].Name = "v2"
	nuts := f.crd("new", "nuts")
	_, err := f.session().Apply(t.Context(), crdlifecycle.Persistent, []*definition{nuts, dropped})
	testenv.ErrorContains(t, err, "still stores version v1")
	if _, err := f.crds.Get(t.Context(), nuts.Name, metav1.GetOptions{}); err == nil {
		t.Error("the other CRD was created")
	}
}

func TestPersistentKeepsConversionAndLabels(t *testing.T) {
	f := newFixture(t)
	deployed := f.crd("old")
	deployed.Labels = map[string]string{"team": "a"}
	deployed.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.WebhookConverter, Webhook: &apiextensionsv1.WebhookConversion{
		ConversionReviewVersions: []string{"v1"},
		ClientConfig:             &apiextensionsv1.WebhookClientConfig{Service: &apiextensionsv1.ServiceReference{Namespace: "prod", Name: "hook"}},
	}}
	f.install(deployed)
	f.apply(f.session(), crdlifecycle.Persistent, f.crd("new"))
	if got := f.get(); f.schema() != "new" || got.Labels["team"] != "a" || got.Spec.Conversion.Strategy != apiextensionsv1.WebhookConverter {
		t.Errorf("got %+v", got)
	}
}

func TestNameConflictIsExplained(t *testing.T) {
	f := newFixture(t)
	f.install(f.crd("old"))
	clash := f.crd("new", "nuts")
	clash.Spec.Names.Kind = "Kthings"
	_, err := f.session().Apply(t.Context(), crdlifecycle.Ephemeral, []*definition{clash})
	testenv.ErrorContains(t, err, "nuts."+f.id, "already in use")
}
