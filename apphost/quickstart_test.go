package apphost_test

import (
	"errors"
	"path/filepath"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/runmode"
)

func TestQuickstartReconcilesOnTheEmbeddedCluster(t *testing.T) {
	testenv.SkipIfShort(t, "a cluster")
	t.Parallel()
	h := newHost(t)
	h.AddOperator("quickstart", filepath.Join(testenv.Root(t), "samples", "quickstart")).
		RunWithKubernetes(embedded.AddCluster(h, "dev"), runmode.WithSeed("examples"))
	config := h.run().config("dev")

	children := kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps("quickstart-system")
	testenv.Eventually(t, "the Greeting's ConfigMap", func() error {
		child, err := children.Get(t.Context(), "hello", metav1.GetOptions{})
		if err == nil && child.Data["message"] != "Hello, operator!" {
			return errors.New("it has the wrong message")
		}
		return err
	})
	greetings := dynamic.NewForConfigOrDie(config).
		Resource(schema.GroupVersionResource{Group: "quickstart.operatorhost.dev", Version: "v1", Resource: "greetings"}).Namespace("quickstart-system")
	testenv.Must(t, greetings.Delete(t.Context(), "hello", metav1.DeleteOptions{}))
	testenv.Eventually(t, "the finalizer to run and the child to be collected", func() error {
		if _, err := children.Get(t.Context(), "hello", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			return errors.New("it is still there")
		}
		return nil
	})
}
