package apphost_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/internal/doctor"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
	"github.com/operatorhost/operatorhost/runmode"
)

// doctorHost has an environment whose provider would panic if anything connected.
func doctorHost(t *testing.T, dir string) *host {
	// Keeps the check away from any Docker on this machine, which is not under test.
	t.Setenv("KIND_EXPERIMENTAL_PROVIDER", "nerdctl")
	h := newHost(t)
	h.AddOperator("widget", dir).RunWithKubernetes(h.AddEnvironment("dev", sharedCluster{}), runmode.WithoutPodFiles())
	return h
}

func TestDoctorPassesWithNotesAndWritesNothing(t *testing.T) {
	p := widget.New(t)
	p.Write("pod.go", "package main\n\nconst namespaceFile = \"/var/run/secrets/kubernetes.io/serviceaccount/namespace\"\n")
	p.Edit("deploy/operator.yaml", "      containers:\n", "      initContainers: [{name: migrate, image: migrate}]\n      containers:\n")
	h, home := doctorHost(t, p.Dir), t.TempDir()
	h.WithDir(home)
	before, _ := os.ReadDir(p.Dir)
	testenv.Must(t, h.execute("doctor"))
	testenv.Contains(t, h.out.String(), "it compiles", "1 CRD(s)", "pod.go:3", `"migrate" does not run locally`, "Next: ")
	after, _ := os.ReadDir(p.Dir)
	if state, _ := os.ReadDir(home); len(state) > 0 || len(after) != len(before) {
		t.Errorf("doctor wrote: the AppHost's folder has %v and the project's %v", state, after)
	}
}

func TestDoctorReportsEveryFailure(t *testing.T) {
	p := widget.New(t)
	p.Write("broken.go", "package main\n\nvar _ = missing\n")
	p.Write("deploy/broken.yaml", "kind: [\n")
	for dir, want := range map[string]map[string]string{
		p.Dir:           {"manifests": "broken.yaml", "build": "undefined: missing"},
		p.Dir + "/nope": {"declaration": "there is no folder"},
	} {
		h := doctorHost(t, dir)
		if err := h.execute("doctor", "--json"); apphost.ExitCode(err) != 1 {
			t.Errorf("doctor ended with %v", err)
		}
		var report doctor.Report
		testenv.Must(t, json.Unmarshal([]byte(h.out.String()), &report))
		failures := map[string]string{}
		for _, f := range report.Findings {
			if f.Status == doctor.Failed && f.Next != "" {
				failures[f.Check] = f.Detail
			}
		}
		for check, text := range want {
			testenv.Contains(t, failures[check], text)
		}
	}
}
