package ownership

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

func (f fixture) patch(manager string, o *manifest.Object, patch string, subresources ...string) {
	f.Helper()
	client, err := f.user.For(f.Context(), o)
	testenv.Must(f, err)
	options := metav1.PatchOptions{FieldManager: manager}
	_, err = client.Patch(f.Context(), o.GetName(), types.MergePatchType, []byte(patch), options, subresources...)
	testenv.Must(f, err)
}

func (f fixture) wantSecret(want map[string]string) {
	f.Helper()
	secret, err := f.user.Typed.CoreV1().Secrets("default").Get(f.Context(), f.id, metav1.GetOptions{})
	testenv.Must(f, err)
	got := map[string]string{}
	for key, value := range secret.Data {
		got[key] = string(value)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		f.Errorf("the Secret (-want +got):\n%s", diff)
	}
}

func TestUpdateRenewsADeadRunsSecret(t *testing.T) {
	f := newFixture(t)
	dead, next := f.run(f.id), f.run(f.id)
	f.update(dead, f.secret("{url: old, dropped: old, cert: none}"), Created)
	f.patch("operator", f.secret("{}"), `{"stringData": {"token": "theirs"}}`)
	f.kill(dead)

	f.takeOver(next)
	wanted := f.secret("{url: new, cert: none}")
	f.update(next, wanted, Updated)
	f.wantSecret(map[string]string{"url": "new", "cert": "none", "token": "theirs"})

	f.patch("operator", wanted, `{"stringData": {"cert": "issued"}}`)
	f.update(next, wanted, Unchanged)
	f.wantSecret(map[string]string{"url": "new", "cert": "issued", "token": "theirs"})

	_, err := next.Close(t.Context())
	if err != nil || f.live(wanted) != nil {
		t.Errorf("the updated Secret outlived its run (%v)", err)
	}
}

func TestUpdateKeepsWhatAControllerWrote(t *testing.T) {
	f := newFixture(t)
	r := f.run(f.id)
	f.update(r, f.object(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.ID.test}
spec:
  group: ID.test
  scope: Namespaced
  names: {plural: things, kind: Thing}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`), Created)
	const head = "{apiVersion: ID.test/v1, kind: Thing, metadata: {name: seed, namespace: default}, spec: "
	seed := f.object(head + "{size: 1, colour: red}}")
	f.update(r, seed, Created)
	f.patch("operator", seed, `{"metadata": {"finalizers": ["test/cleanup"], "labels": {"shard": "a"}, "annotations": {"id": "7"}}}`)
	f.patch("operator", seed, `{"status": {"ready": true}}`, "status")
	before := f.live(seed)

	f.update(r, f.object(head+"{size: 2}}"), Updated)
	after := f.live(seed)
	got := []any{after.Object["spec"], after.Object["status"], after.GetFinalizers(), after.GetLabels(), after.GetAnnotations()}
	want := []any{map[string]any{"size": int64(2)}, before.Object["status"], []string{"test/cleanup"}, before.GetLabels(),
		before.GetAnnotations()}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the seed (-want +got):\n%s", diff)
	}

	report, err := r.Close(t.Context())
	if err != nil || len(report.Skipped) != 1 || report.Skipped[0].String() != "Thing default/seed: test/cleanup" {
		t.Errorf("the skipped finalizers: %v (%v)", report.Skipped, err)
	}
}

func TestUpdateLeavesOthersObjects(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(f fixture, theirs *manifest.Object)
		want    Outcome
	}{
		"made by a user": {want: Foreign, arrange: func(f fixture, theirs *manifest.Object) { f.update(nil, theirs, Created) }},
		"in use by a live run": {want: Shared, arrange: func(f fixture, theirs *manifest.Object) {
			f.update(f.run(f.id), theirs, Created)
		}},
		"left by another AppHost": {want: Foreign, arrange: func(f fixture, theirs *manifest.Object) {
			other := f.run("other-" + f.id)
			f.update(other, theirs, Created)
			f.kill(other)
		}},
		"applied with kubectl since": {want: Foreign, arrange: func(f fixture, theirs *manifest.Object) {
			dead := f.run(f.id)
			f.update(dead, theirs, Created)
			f.patch("kubectl", theirs, `{"metadata": {"labels": {"mine": "now"}}}`)
			f.kill(dead)
		}},
		"adopted by OLM since": {want: Foreign, arrange: func(f fixture, theirs *manifest.Object) {
			dead := f.run(f.id)
			f.update(dead, theirs, Created)
			f.patch("catalog", theirs, `{"metadata": {"labels": {"olm.managed": "true"}}}`)
			f.kill(dead)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			c.arrange(f, f.secret("{url: theirs}"))
			r := f.run(f.id)
			f.takeOver(r)
			f.update(r, f.secret("{url: ours}"), c.want)
			f.wantSecret(map[string]string{"url": "theirs"})
		})
	}
}
