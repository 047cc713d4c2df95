package apphost_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
	"github.com/operatorhost/operatorhost/runmode"
)

// terminal runs commands in an AppHost's folder, knowing nothing of its declaration.
type terminal struct {
	t   *testing.T
	dir string
}

func (term terminal) try(args ...string) (string, error) {
	h := newHost(term.t)
	h.WithDir(term.dir)
	err := h.execute(args...)
	return h.out.String(), err
}

func (term terminal) do(args ...string) string {
	term.t.Helper()
	out, err := term.try(args...)
	testenv.Must(term.t, err)
	return out
}

func (term terminal) fails(line string, parts ...string) {
	term.t.Helper()
	_, err := term.try(strings.Fields(line)...)
	testenv.ErrorContains(term.t, err, parts...)
}

func (term terminal) status() (status event.Status) {
	testenv.Must(term.t, json.Unmarshal([]byte(term.do("status", "--json")), &status))
	return status
}

func TestSecondTerminal(t *testing.T) {
	t.Parallel()
	term := terminal{t: t, dir: t.TempDir()}
	h, in := hostFor(t, widget.New(t).WithWebhooks(), runmode.WithExplicitStart(), runmode.WithSeed("seed.yaml"))
	h.WithDir(term.dir).AddOperator("idle", in.Dir)
	term.fails("status", "not running", "apphost status --deployed")
	term.fails("logs", "apphost logs --deployed")
	term.fails("kubeconfig", "apphost kubeconfig --deployed")
	term.fails("logs -e prod", "needs --deployed")
	term.fails("wait --timeout 50ms", "not ready after 50ms")

	waited := make(chan error, 1)
	go func() { _, err := term.try("wait"); waited <- err }()
	r := h.run("--no-watch")
	testenv.Must(t, <-waited)
	status := term.status()
	if !status.Ready || status.Resources[0].State != event.Waiting || status.Resources[1].State != event.NotStarted || strings.Contains(h.log.String(), "[widget]") {
		t.Fatalf("status: %+v", status)
	}
	kubeconfig, err := filepath.EvalSymlinks(status.Kubeconfig)
	testenv.Must(t, err)
	for name, want := range map[string]os.FileMode{".": 0o700, "control.sock": 0o600} {
		if info, err := os.Stat(filepath.Join(filepath.Dir(kubeconfig), name)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v; want the mode %s", name, info, err, want)
		}
	}
	term.fails("restart idle", "RunWithKubernetes")
	term.fails("wait idle", "RunWithKubernetes")
	term.fails("logs nobody", `nothing named "nobody"`, "widget, idle")
	term.fails("kubeconfig nowhere", `no environment "nowhere"`)

	followed := make(chan string, 1)
	go func() { out, _ := term.try("logs", "-f"); followed <- out }()
	journal := make(chan string, 1)
	go func() { out, _ := term.try("events", "--json", "-f"); journal <- out }()
	term.fails("restart", "widget", "apphost restart NAME")
	term.do("restart", "widget")
	term.do("wait", "widget")
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(term.do("kubeconfig", "dev")))
	testenv.Must(t, err)
	checkWebhooks(t, in.In(config), "first")
	testenv.Contains(t, term.do("status"), "widget  ready", "not-started")

	// With --no-watch an edit waits for a restart.
	in.Edit("main.go", `"first"`, `"second"`)
	checkWebhooks(t, in, "unwatched")
	in.AwaitSeen("unwatched", "first:7")
	term.do("restart")
	in.AwaitSeen("seeded", "second:3")
	if got := term.status().Resources[0]; got.Restarts != 1 || got.Reloads != 0 || strconv.Itoa(got.PID) != h.last(`started pid=(\d+)`) {
		t.Errorf("status: %+v", got)
	}

	term.do("stop", "widget")
	if webhookConfigs(t, in) != "" || term.status().Resources[0].State != event.Stopped {
		t.Error("a stopped operator is still called")
	}
	if logs := term.do("logs", "widget"); !strings.HasPrefix(logs, "started pid=") || strings.Count(logs, "stopping\n") != 2 {
		t.Errorf("logs: %s", logs)
	}

	testenv.Contains(t, term.do("events", "widget"), " widget is starting (process ", " widget is ready\n", " ok  Starting widget", " [widget] stopping\n", " Created Widget")

	term.do("stop")
	if in.CRD() != nil {
		t.Error("stop returned before the teardown was done")
	}
	r.mustStop()
	testenv.Contains(t, <-followed, "[widget] started pid=", "edition=second")
	term.fails("stop", "not running")
	inOrder(t, summarize(t, <-journal), "run:starting", "object:created", "state:waiting", "run:up", "state:building", "log:", "state:ready",
		"state:stopped", "run:ending", "object:removed", "run:ended")
}

// summarize gives the type of each event in the output of "events --json", and what it says.
func summarize(t *testing.T, lines string) string {
	var summary strings.Builder
	for line := range strings.Lines(lines) {
		var e event.Event
		if err := json.Unmarshal([]byte(line), &e); err != nil || e.Version != 1 {
			t.Fatalf("%s: %v", line, err)
		}
		summary.WriteString(" " + string(e.Type) + ":")
		switch e.Type {
		case event.TypeRun:
			summary.WriteString(string(e.Run.Phase))
		case event.TypeState:
			summary.WriteString(string(e.Status.State))
		case event.TypeObject:
			summary.WriteString(string(e.Object.Action))
		}
	}
	return summary.String()
}
