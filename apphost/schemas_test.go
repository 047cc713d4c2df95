package apphost_test

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
	"github.com/operatorhost/operatorhost/runmode"
)

const withSize, withoutSize = "{size: {type: integer}}", "{colour: {type: string}}"

func awaitSize(t *testing.T, in widget.In, want int64) {
	t.Helper()
	testenv.Eventually(t, "the widget's size", func() error {
		w, err := in.Widgets("v1").Get(t.Context(), "theirs", metav1.GetOptions{})
		if err != nil {
			return err
		}
		if size, _, _ := unstructured.NestedInt64(w.Object, "spec", "size"); size != want {
			return fmt.Errorf("it is %d", size)
		}
		return nil
	})
}

func TestPersistentRunInARemoteClusterRefusesToPrune(t *testing.T) {
	t.Parallel()
	p, h, remote := widget.New(t), newHost(t), testenv.Cluster(t)
	remote.Local = false
	h.AddOperator("widget", p.Dir).RunWithKubernetes(h.AddEnvironment("dev", sharedCluster{remote}), runmode.WithPersistentCRDs())
	in := p.In(testenv.Config(t))
	r := h.run()
	first := h.pid()
	_, err := in.Create("theirs", 42)
	testenv.Must(t, err)

	in.Edit("deploy/crd.yaml", withSize, withoutSize)
	r.awaitState("widget", event.EditFailed, says("harm stored objects"))
	if h.pid() != first {
		t.Error("the process was replaced")
	}
	r.mustStop()
	testenv.ErrorContains(t, h.execute("run"), "v1 spec.size: the field is removed", "1 Widget (theirs)", "--allow-breaking")
	awaitSize(t, in, 42)

	h.run("--allow-breaking").mustStop()
	awaitSize(t, in, 0)
	testenv.Must(t, h.execute("restore", "--yes", strings.Trim(h.last(`apphost restore (?:.* )?(\S+\.schema\.\S+)`), "'")))
	awaitSize(t, in, 42)
}

func TestRunSavesWhatAReloadPrunes(t *testing.T) {
	t.Parallel()
	policies := map[string]runmode.Option{"persistent": runmode.WithPersistentCRDs(), "ephemeral": runmode.WithEphemeralCRDs()}
	for name, policy := range policies {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h, in := hostFor(t, widget.New(t), policy)
			h.run()
			_, err := in.Create("theirs", 42)
			testenv.Must(t, err)
			in.Edit("deploy/crd.yaml", withSize, withoutSize)
			awaitSize(t, in, 0)
			testenv.Contains(t, h.log.String(), "warning: a breaking change of spec.size", "1 object would lose a field", "apphost restore")
		})
	}
}
