package ownership

import (
	"context"
	"crypto/rand"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// fixture is one AppHost in the shared cluster. Its id names its objects, and stands for ID in manifests.
type fixture struct {
	*testing.T
	id string
	// user writes as somebody other than a run.
	user *kube.Clients
}

func newFixture(t *testing.T) fixture {
	t.Parallel()
	user, err := kube.NewClients(testenv.Config(t))
	testenv.Must(t, err)
	return fixture{T: t, id: "o" + strings.ToLower(rand.Text()[:8]), user: user}
}

func (f fixture) run(owner string) *Run {
	r, err := New(f.user.Config, owner)
	testenv.Must(f, err)
	f.Cleanup(func() { _, _ = r.Close(context.Background()) })
	return r
}

// kill leaves a run's Lease and objects as kill -9 does.
func (f fixture) kill(r *Run) { testenv.Must(f, r.lease.end(f.Context(), false)) }

func (f fixture) takeOver(r *Run) {
	remains, err := r.FindRemains(f.Context(), false)
	testenv.Must(f, err)
	_, err = r.TakeOver(f.Context(), remains)
	testenv.Must(f, err)
}

func (f fixture) object(text string) *manifest.Object {
	objects, err := manifest.Parse([]byte(strings.ReplaceAll(text, "ID", f.id)), "test")
	testenv.Must(f, err)
	return objects[0]
}

func (f fixture) secret(stringData string) *manifest.Object {
	return f.object("{apiVersion: v1, kind: Secret, metadata: {name: ID, namespace: default}, stringData: " + stringData + "}")
}

func (f fixture) update(r *Run, o *manifest.Object, want Outcome) {
	f.Helper()
	got, err := Creator{Clients: f.user, Owner: r}.Create(f.Context(), o, metav1.NamespaceDefault, Update)
	if got != want || err != nil {
		f.Fatalf("%s: %q (%v), want %q", o, got, err, want)
	}
}

func (f fixture) live(o *manifest.Object) *unstructured.Unstructured {
	f.Helper()
	live, err := f.user.Get(f.Context(), o)
	testenv.Must(f, err)
	return live
}
