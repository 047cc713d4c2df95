package crdlifecycle_test

import (
	"encoding/json"
	"slices"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

func TestCloseClearsAndListsFinalizers(t *testing.T) {
	f := newFixture(t)
	s := f.session()
	f.apply(s, crdlifecycle.Ephemeral, f.crd("new"))
	f.addThing("example.test/hold")
	summary := f.close(s)
	if want := []string{"Kthings default/one: example.test/hold"}; !slices.Equal(summary.SkippedFinalizers, want) || f.get() != nil {
		t.Errorf("skipped %q, want %q; the CRD is %s", summary.SkippedFinalizers, want, f.schema())
	}
}

func TestApplyAgainUpdatesOurOwn(t *testing.T) {
	f := newFixture(t)
	s := f.session()
	var actions []crdlifecycle.Action
	for _, schema := range []string{"old", "old", "new"} {
		actions = append(actions, f.apply(s, crdlifecycle.Ephemeral, f.crd(schema))[0].Action)
	}
	if want := []crdlifecycle.Action{crdlifecycle.Created, crdlifecycle.Unchanged, crdlifecycle.Updated}; !slices.Equal(actions, want) || f.schema() != "new" {
		t.Errorf("got %v and the schema %s", actions, f.schema())
	}
	f.close(s)
	if f.get() != nil {
		t.Error("an update made the CRD somebody else's")
	}
}

func TestLastOfTwoCleansUp(t *testing.T) {
	f := newFixture(t)
	creator, other := f.session(), f.session()
	f.apply(creator, crdlifecycle.Ephemeral, f.crd("old"))
	testenv.Contains(t, f.apply(other, crdlifecycle.Ephemeral, f.crd("new"))[0].Warning, "another run uses it")
	if summary := f.close(creator); f.schema() != "old" || summary.Changes[0].Action != crdlifecycle.Kept {
		t.Fatalf("after the creator left, the CRD is %s: %+v", f.schema(), summary)
	}
	f.close(other)
	if f.get() != nil {
		t.Error("the last run left the CRD")
	}
}

func TestJoiningWhileAnotherLeaves(t *testing.T) {
	f := newFixture(t)
	leaver := f.session()
	f.apply(leaver, crdlifecycle.Ephemeral, f.crd("new"))
	for range 10 {
		joiner := f.session()
		var wg sync.WaitGroup
		var leaveErr error
		wg.Go(func() { _, leaveErr = leaver.Close(t.Context()) })
		f.apply(joiner, crdlifecycle.Ephemeral, f.crd("new"))
		wg.Wait()
		testenv.Must(t, leaveErr)
		if crd := f.get(); crd == nil || crd.DeletionTimestamp != nil {
			t.Fatal("the CRD was removed from under a live run")
		}
		leaver = joiner
	}
}

func TestRequireHoldsButNeverRemoves(t *testing.T) {
	f := newFixture(t)
	creator, user := f.session(), f.session()
	f.apply(creator, crdlifecycle.Ephemeral, f.crd("new"))
	f.apply(user, crdlifecycle.Require, f.crd("new"))
	f.close(creator)
	f.close(user)
	if f.get() == nil {
		t.Fatal("the CRD was removed")
	}
	next := f.session()
	f.apply(next, crdlifecycle.Ephemeral)
	f.close(next)
	if f.get() != nil {
		t.Error("the next run did not take the CRD over")
	}
}

func TestAppliedBySomebodyElseStays(t *testing.T) {
	patch := func(manager string, kind types.PatchType, body func(fixture) string) func(fixture) {
		return func(f fixture) {
			_, err := f.crds.Patch(f.Context(), f.crd("").Name, kind, []byte(body(f)), metav1.PatchOptions{FieldManager: manager})
			testenv.Must(f, err)
		}
	}
	identical := func(f fixture) string {
		crd := f.crd("new")
		crd.APIVersion, crd.Kind = "apiextensions.k8s.io/v1", "CustomResourceDefinition"
		data, err := json.Marshal(crd)
		testenv.Must(f, err)
		return string(data)
	}
	for name, take := range map[string]func(fixture){
		"server-side apply": patch("argocd-controller", types.ApplyPatchType, identical),
		"client-side apply": patch("kubectl-client-side-apply", types.MergePatchType, func(fixture) string {
			return `{"metadata":{"annotations":{"kubectl.kubernetes.io/last-applied-configuration":"{}"}}}`
		}),
		"a persistent run": func(f fixture) {
			s := f.session()
			f.apply(s, crdlifecycle.Persistent, f.crd("new"))
			f.close(s)
		},
		"deleted and made again": func(f fixture) {
			testenv.Must(f, f.crds.Delete(f.Context(), f.crd("").Name, metav1.DeleteOptions{}))
			testenv.Eventually(f, "the CRD to be made again", func() error {
				_, err := f.crds.Create(f.Context(), f.crd("new"), metav1.CreateOptions{})
				return err
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			s := f.session()
			f.apply(s, crdlifecycle.Ephemeral, f.crd("new"))
			take(f)
			f.close(s)
			if crd := f.get(); crd == nil || crd.DeletionTimestamp != nil || crd.Labels["operatorhost.dev/ephemeral"] != "" {
				t.Errorf("the CRD is now %+v", crd)
			}
		})
	}
}
