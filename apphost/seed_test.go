package apphost_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/runmode"
	"github.com/operatorhost/operatorhost/test/testenv"
	"github.com/operatorhost/operatorhost/test/testenv/widget"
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
