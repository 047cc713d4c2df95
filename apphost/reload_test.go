//go:build unix

package apphost_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
	"github.com/operatorhost/operatorhost/runmode"
)

func TestReload(t *testing.T) {
	t.Parallel()
	h, in := hostFor(t, widget.New(t).WithWebhooks(), runmode.WithSeed("seed.yaml"))
	r := h.run()
	first := h.pid()

	in.Edit("main.go", `"first"`, `second`)
	r.awaitState("widget", event.EditFailed, says("undefined: second"))
	if status := h.status(); status.Ready || status.Resources[0].PID != first {
		t.Errorf("with a broken edit, the status is %+v", status)
	}
	testenv.ErrorContains(t, h.execute("wait", "--timeout=1s"), "widget is edit-failed", "undefined: second")
	checkWebhooks(t, in, "while-broken")
	in.AwaitSeen("while-broken", "first:7")

	in.Edit("main.go", "= second", `= "first"`)
	in.Edit("deploy/crd.yaml", "size: {type: integer}", "size: {type: integer, minimum: 0}")
	in.Edit("deploy/webhooks.yaml", "key: exempt", "key: excused")
	r.await("the CRD and the webhook to be updated in place", func(status event.Status) bool {
		return status.Ready && strings.Contains(webhookConfigs(t, in), "excused") && strings.Contains(fmt.Sprint(in.CRD().Object), "minimum")
	})
	if h.pid() != first {
		t.Error("the process was restarted, though nothing that it reads had changed")
	}

	in.Edit("deploy/operator.yaml", "settings.txt: plain", "settings.txt: fancy")
	if got := r.awaitState("widget", event.Ready, restarts(1)); got.Reloads != 1 || got.Crashes != 0 {
		t.Errorf("the status is %+v", got)
	}
	testenv.Contains(t, h.log.String(), "settings=fancy", "The edit is not loaded")
}

func TestAdmissionCallsAreHeldDuringASwap(t *testing.T) {
	t.Parallel()
	h, in := hostFor(t, widget.New(t).WithWebhooks())
	r := h.run()
	first := h.pid()
	// The next process serves nothing until the gate exists, so the call below must fall into the gap.
	gate := filepath.Join(t.TempDir(), "gate")
	in.Edit("main.go", "\tapi := connect()", fmt.Sprintf(`for _, err := os.Stat(%[1]q); err != nil; _, err = os.Stat(%[1]q) {
		time.Sleep(time.Millisecond)
	}
	api := connect()`, gate))
	r.awaitState("widget", event.Starting, func(r event.Resource) bool { return r.PID != 0 && r.PID != first })
	answer := make(chan error, 1)
	go func() {
		_, err := in.Create("large", 101)
		answer <- err
	}()
	// The status names the obstacle only once it has lasted, which is ample time for a dropped call to come back.
	r.awaitState("widget", event.Starting, says("webhook server does not answer"))
	if len(answer) > 0 {
		t.Fatalf("the call was not held: %v", <-answer)
	}
	testenv.Must(t, os.WriteFile(gate, nil, 0o600))
	testenv.ErrorContains(t, <-answer, "too large")
}

func TestEmbeddedFileAndLibraryPackageAreWatched(t *testing.T) {
	t.Parallel()
	p := widget.New(t)
	p.Write("motto/motto.go", "package motto\n\nimport _ \"embed\"\n\n//go:embed text/motto.txt\nvar Text string\n")
	p.Write("motto/text/motto.txt", "one")
	p.Write("extra.go", "package main\n\nimport \"example.test/widget/motto\"\n\nfunc init() { stamp = motto.Text }\n")
	h, _ := hostFor(t, p)
	h.run()
	p.Write("motto/text/motto.txt", "two")
	h.log.Await(t, "stamp=two")
	p.Write("motto/more.go", "package motto\n\nfunc init() { Text += \"!\" }\n")
	h.log.Await(t, "stamp=two!")
}

func TestCrashRestartsWithBackOffAndDeletesNothing(t *testing.T) {
	t.Parallel()
	h, in := hostFor(t, widget.New(t), runmode.WithSeed("seed.yaml"))
	r := h.run()
	in.AwaitSeen("seeded", "first:3")
	crd := in.CRD().GetUID()
	testenv.Must(t, syscall.Kill(h.pid(), syscall.SIGKILL))
	if got := r.awaitState("widget", event.Ready, restarts(1)); got.Crashes != 1 || got.Reloads != 0 {
		t.Errorf("the status is %+v", got)
	}
	testenv.Contains(t, h.log.String(), "signal: killed; its last lines:\n    started pid=", "It starts again in 250ms")

	in.Edit("deploy/operator.yaml", "env:\n", "env:\n        - {name: WIDGET_FAIL, value: \"open /var/run/secrets/kubernetes.io/serviceaccount/namespace: no such file\"}\n")
	r.awaitState("widget", event.Crashed, says("no such file"), func(r event.Resource) bool { return r.Crashes >= 4 && r.Reloads == 1 })
	testenv.Contains(t, h.log.String(), "It starts again in 1s")
	in.AwaitSeen("seeded", "first:3")
	if in.CRD().GetUID() != crd {
		t.Error("the CRD was made again")
	}

	r.mustStop()
	if in.CRD() != nil {
		t.Error("with the operator crashed, the CRD was left")
	}
	testenv.Contains(t, h.log.String(), "skipped the finalizers of Widget "+in.Namespace+"/seeded")
}

func TestMarkerEditReachesTheCluster(t *testing.T) {
	t.Parallel()
	p := widget.New(t)
	testenv.Must(t, os.RemoveAll(filepath.Join(p.Dir, "deploy")))
	p.Write("markers.go", "package main\n\n// +kubebuilder:webhook:path=/validate,mutating=false,failurePolicy=fail,sideEffects=None,"+
		"groups=example.test,resources=widgets,verbs=create,versions=v1,name=limit.example.test,admissionReviewVersions=v1\n")
	h := newHost(t)
	h.AddOperator(p.Namespace, p.Dir).WithEnv("WIDGET_WEBHOOKS", "on").WithArgs("--config=go.mod").RunWithKubernetes(h.shared())
	h.run()
	in := p.In(testenv.Config(t))
	testenv.Contains(t, webhookConfigs(t, in), `"failurePolicy":"Fail"`)
	p.Edit("markers.go", "failurePolicy=fail", "failurePolicy=ignore")
	testenv.Eventually(t, "the webhook to follow its marker", func() error {
		if config := webhookConfigs(t, in); !strings.Contains(config, `"failurePolicy":"Ignore"`) {
			return errors.New(config)
		}
		return nil
	})
}
