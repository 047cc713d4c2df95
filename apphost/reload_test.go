//go:build unix

package apphost_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/operatorhost/operatorhost/runmode"
	"github.com/operatorhost/operatorhost/test/testenv"
	"github.com/operatorhost/operatorhost/test/testenv/widget"
)

func TestReload(t *testing.T) {
	t.Parallel()
	h, in := hostFor(t, widget.New(t).WithWebhooks(), runmode.WithSeed("seed.yaml"))
	h.run()
	first := h.pid()

	in.Edit("main.go", `"first"`, `second`)
	h.log.Await(t, "The edit is not loaded")
	testenv.Contains(t, h.log.String(), "undefined: second")
	checkWebhooks(t, in, "while-broken")
	in.AwaitSeen("while-broken", "first:7")

	in.Edit("main.go", "= second", `= "first"`)
	in.Edit("deploy/crd.yaml", "size: {type: integer}", "size: {type: integer, minimum: 0}")
	in.Edit("deploy/webhooks.yaml", "key: exempt", "key: excused")
	testenv.Eventually(t, "the CRD and the webhook to be updated in place", func() error {
		if !strings.Contains(webhookConfigs(t, in), "excused") || !strings.Contains(fmt.Sprint(in.CRD().Object), "minimum") {
			return errors.New("not yet")
		}
		return nil
	})
	if h.pid() != first {
		t.Error("the process was restarted, though nothing that it reads had changed")
	}

	// Calls that arrive during the swap are held, not dropped.
	var callers sync.WaitGroup
	var swapped atomic.Bool
	var failures atomic.Int32
	callers.Go(func() {
		for !swapped.Load() {
			if _, err := in.Create("large", 101); !strings.Contains(fmt.Sprint(err), "too large") {
				t.Log(err)
				failures.Add(1)
			}
		}
	})
	in.Edit("main.go", `"first"`, `"second"`)
	in.AwaitSeen("seeded", "second:3")
	swapped.Store(true)
	// The stand-in exits with a call in flight unanswered, where a real server would finish it.
	if callers.Wait(); failures.Load() > 1 {
		t.Errorf("%d admission calls failed during the swap", failures.Load())
	}

	in.Edit("deploy/operator.yaml", "settings.txt: plain", "settings.txt: fancy")
	h.log.Await(t, "settings=fancy")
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
	h.log.AwaitCount(t, "ok  Starting widget", 2)
	testenv.Contains(t, h.log.String(), "signal: killed; its last lines:\n    started pid=", "It starts again in 250ms")

	in.Edit("deploy/operator.yaml", "env:\n", "env:\n        - {name: WIDGET_FAIL, value: \"open /var/run/secrets/kubernetes.io/serviceaccount/namespace: no such file\"}\n")
	h.log.Await(t, "It starts again in 1s")
	testenv.Contains(t, h.log.String(), "which cannot work locally")
	in.AwaitSeen("seeded", "first:3")
	if in.CRD().GetUID() != crd {
		t.Error("the CRD was made again")
	}

	if r.mustStop(); in.CRD() != nil {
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
