package apphost_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
	"github.com/operatorhost/operatorhost/runmode"
)

func TestASeededSecretIsNotLeftTerminating(t *testing.T) {
	t.Parallel()
	p := widget.New(t)
	p.Write("secret.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: held, finalizers: [example.test/sync]}}")
	h, in := hostFor(t, p, runmode.WithSeed("secret.yaml"))
	testenv.Must(t, h.execute("run", "--", "true"))
	secrets := in.Client.Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace(p.Namespace)
	if o, err := secrets.Get(t.Context(), "held", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		t.Errorf("the Secret was left: %v, %v", o, err)
	}
	testenv.Contains(t, h.log.String(), "skipped the finalizers of Secret "+p.Namespace+"/held: "+p.Group+"/sync")
}

func TestAnEditedSeedIsApplied(t *testing.T) {
	t.Parallel()
	for name, policy := range map[string]runmode.Option{"ephemeral": runmode.WithEphemeralCRDs(), "persistent": runmode.WithPersistentCRDs()} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := widget.New(t)
			const other = "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {edition: first}}"
			p.Write("more/deleted.yaml", fmt.Sprintf(other, "deleted"))
			p.Write("more/foreign.yaml", fmt.Sprintf(other, "foreign, namespace: example-system"))
			h, in := hostFor(t, p, policy, runmode.WithSeed("seed.yaml"), runmode.WithSeed("more"))
			p.Write("namespace.txt", "{apiVersion: v1, kind: Namespace, metadata: {name: example-system}}")
			in.Apply("namespace.txt")
			in.Apply("more/foreign.yaml")
			r := h.run()
			in.AwaitSeen("seeded", "first:3")
			maps := in.Client.Resource(corev1.SchemeGroupVersion.WithResource("configmaps")).Namespace(p.Namespace)
			testenv.Must(t, maps.Delete(t.Context(), "deleted", metav1.DeleteOptions{}))

			p.Edit("more/foreign.yaml", "first", "second")
			p.Edit("seed.yaml", "size: 3", "size: 4")
			in.AwaitSeen("seeded", "first:4")
			r.awaitState("widget", event.Ready, restarts(0))
			testenv.Contains(t, h.log.String(), "Updated Widget", "foreign stays as it is, since somebody else")
			if _, err := maps.Get(t.Context(), "deleted", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
				t.Errorf("a seed that was deleted, and not edited, came back: %v", err)
			}
			foreign, err := maps.Get(t.Context(), "foreign", metav1.GetOptions{})
			testenv.Must(t, err)
			testenv.Contains(t, fmt.Sprint(foreign.Object["data"]), "edition:first")

			p.Edit("seed.yaml", "size: 4", "size: four")
			r.awaitState("widget", event.EditFailed, says("seed.yaml"), restarts(0))
		})
	}
}

func TestAnEditedSecretIsAppliedAndKeepsWhatTheOperatorAdded(t *testing.T) {
	t.Parallel()
	p := widget.New(t)
	p.Write("deploy/secret.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: token}, stringData: {token: first}}")
	h, _ := hostFor(t, p)
	r := h.run()
	secrets := kubernetes.NewForConfigOrDie(testenv.Config(t)).CoreV1().Secrets(p.Namespace)
	_, err := secrets.Patch(t.Context(), "token", types.MergePatchType, []byte(`{"stringData":{"filled":"in"}}`), metav1.PatchOptions{})
	testenv.Must(t, err)
	p.Edit("deploy/secret.yaml", "first", "second")
	r.awaitState("widget", event.Ready, restarts(1))
	secret, err := secrets.Get(t.Context(), "token", metav1.GetOptions{})
	if err != nil || string(secret.Data["token"]) != "second" || string(secret.Data["filled"]) != "in" {
		t.Errorf("the Secret holds %q, %v", secret.Data, err)
	}
}
