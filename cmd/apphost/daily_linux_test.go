package main

import (
	"encoding/json"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
)

func statusIn(t *testing.T, dir string) (status event.Status) {
	t.Helper()
	testenv.Must(t, json.Unmarshal([]byte(start(t, dir, "status", "--json").expect(0).out.String()), &status))
	return status
}

// detached starts a run, and ends it with the test.
func detached(t *testing.T, dir string, flags ...string) *program {
	t.Helper()
	t.Cleanup(func() { startWith(t, dir, nil, "stop").wait() })
	return start(t, dir, append([]string{"run", "--detach"}, flags...)...)
}

func TestDetachedRunsKeepTheirAddresses(t *testing.T) {
	t.Parallel()
	p := widget.New(t)
	run := detached(t, p.Dir).expect(0, "Starting widget", "Ready.", "apphost stop")
	first := statusIn(t, p.Dir)
	testenv.Contains(t, run.log.String(), first.Dashboard, first.Kubeconfig)
	dashboard, err := url.Parse(first.Dashboard)
	testenv.Must(t, err)
	output, err := os.ReadFile(first.Output)
	if err != nil || !first.Ready || strings.Contains(string(output), dashboard.Query().Get("token")) || strings.Contains(string(output), "started pid=") {
		t.Errorf("the status is %+v, and the run printed %s: %v", first, output, err)
	}
	start(t, p.Dir, "logs").expect(0, "started pid=")
	start(t, p.Dir, "run", "--detach").expect(1, "running already")

	// A second run at the same time leaves the first one's path alone.
	start(t, p.Dir, "run", "--", "true").expect(0)
	if _, err := os.Stat(first.Kubeconfig); err != nil {
		t.Errorf("a second run has taken %s: %v", first.Kubeconfig, err)
	}

	testenv.Must(t, syscall.Kill(first.PID, syscall.SIGKILL))
	testenv.Eventually(t, "the credentials to be gone", func() error {
		if _, err := os.Stat(first.Kubeconfig); err == nil {
			return os.ErrExist
		}
		return nil
	})
	detached(t, p.Dir).expect(0)
	if next := statusIn(t, p.Dir); next.Kubeconfig != first.Kubeconfig || next.Dashboard != first.Dashboard || next.PID == first.PID {
		t.Errorf("the first run was %+v, and the next is %+v", first.Run, next.Run)
	}
	start(t, p.Dir, "stop").expect(0)

	// The usual token is for the usual port alone, and the usual path for local clusters.
	other, err := net.Listen("tcp", dashboard.Host)
	testenv.Must(t, err)
	defer other.Close()
	detached(t, p.Dir, "--context", "SHARED").expect(0)
	if next := statusIn(t, p.Dir); next.Kubeconfig == first.Kubeconfig || strings.Contains(next.Dashboard, dashboard.RawQuery) {
		t.Errorf("the first run was %+v, and one on a context is %+v", first.Run, next.Run)
	}
	start(t, p.Dir, "stop").expect(0, "Removed CRD widgets."+p.Group)
}

func TestADetachedRunThatCannotStartSaysWhy(t *testing.T) {
	t.Parallel()
	p := widget.New(t)
	start(t, p.Dir, "run", "--detach", "--", "true").expect(2, "takes no command")
	start(t, p.Dir, "run", "--detach", "--strict").expect(2, "apphost findings")
	p.Write("broken.go", "package main\n\nvar _ = missing\n")
	detached(t, p.Dir, "--context", "SHARED").expect(1, "broken.go:3:9: undefined: missing")
	start(t, p.Dir, "status").expect(1, "not running")
}

func TestASecondTerminalFindsTheRunFromAnyFolderOfTheProject(t *testing.T) {
	t.Parallel()
	p := widget.New(t)
	p.Write("deep/below/notes.txt", "")
	p.Write("another/go.mod", "module another\n")
	below := filepath.Join(p.Dir, "deep", "below")
	early := start(t, below, "wait")
	run := start(t, t.TempDir(), "run", "--project", p.Dir, "--context", "SHARED")
	early.expect(0)
	start(t, below, "logs").expect(0, "started pid=")
	start(t, filepath.Join(p.Dir, "another"), "stop").expect(1, "not running")
	start(t, below, "stop", "--project", t.TempDir()).expect(1, "not running")
	start(t, below, "stop").expect(0)
	run.expect(0)
}
