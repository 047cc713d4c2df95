package apphost_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
	"github.com/operatorhost/operatorhost/runmode"
)

// goAppFolder makes the test binary an AppHost that can be suspended. The folder has its one program.
const goAppFolder = "APPHOST_TEST_GO_APP"

func TestMain(m *testing.M) {
	if dir := os.Getenv(goAppFolder); dir != "" {
		app := apphost.New().WithDir(dir)
		app.AddGoApp("app", dir)
		app.Run()
		return
	}
	if dir := os.Getenv(victimFolder); dir != "" {
		panic(victim(dir).Execute(context.Background(), os.Args[1:]))
	}
	testenv.Main(m)
}

// host is an AppHost whose output a test can read.
type host struct {
	*apphost.App
	t        *testing.T
	out, log *testenv.Output
}

func newHost(t *testing.T) *host {
	h := &host{t: t, out: &testenv.Output{}, log: &testenv.Output{}}
	h.App = apphost.New().WithDir(t.TempDir()).WithCommands(func(root *cobra.Command) {
		root.SetIn(strings.NewReader(""))
		root.SetOut(h.out)
		root.SetErr(h.log)
	})
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the AppHost printed:\n%s%s", h.log, h.out)
		}
	})
	return h
}

// sharedCluster is a provider such as a user might write.
type sharedCluster struct{ cluster *environments.Cluster }

func (s sharedCluster) Connect(context.Context, environments.Request) (*environments.Cluster, error) {
	connected := *s.cluster
	return &connected, nil
}

// shared declares the cluster that all tests share, which outlives every run.
func (h *host) shared() *environments.Environment {
	return h.AddEnvironment("dev", sharedCluster{testenv.Cluster(h.t)})
}

// hostFor declares one operator that runs against the shared cluster.
func hostFor(t *testing.T, p *widget.Project, opts ...runmode.Option) (*host, widget.In) {
	h := newHost(t)
	h.AddOperator("widget", p.Dir).RunWithKubernetes(h.shared(), opts...)
	return h, p.In(testenv.Config(t))
}

func (h *host) execute(args ...string) error { return h.Execute(h.t.Context(), args) }

// running is "apphost run" in the background.
type running struct {
	*host
	// alive ends when the run does.
	alive context.Context
	// stop interrupts the run and returns its error.
	stop func() error
}

// begin returns at once.
func (h *host) begin(args ...string) running {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() {
		done <- h.Execute(ctx, append([]string{"run"}, args...))
		cancel()
	}()
	r := running{host: h, alive: ctx, stop: sync.OnceValue(func() error {
		cancel()
		return <-done
	})}
	h.t.Cleanup(func() { _ = r.stop() })
	return r
}

// run returns once the run is ready.
func (h *host) run(args ...string) running {
	h.t.Helper()
	r := h.begin(args...)
	r.await("the run to be ready", func(status event.Status) bool { return status.Ready })
	release, stop := testenv.WhileRunning(h.t, "the run", r.alive.Done()), r.stop
	r.stop = func() error {
		release()
		return stop()
	}
	return r
}

func (h *host) client() (*control.Client, error) {
	id, err := h.RunID()
	if err != nil {
		return nil, err
	}
	return control.Connect(id)
}

func (h *host) tryStatus() (event.Status, error) {
	client, err := h.client()
	if err != nil {
		return event.Status{}, err
	}
	return client.Status(h.t.Context())
}

func (h *host) status() event.Status {
	h.t.Helper()
	status, err := h.tryStatus()
	testenv.Must(h.t, err)
	return status
}

// await stops the test as soon as the run has ended.
func (r running) await(what string, done func(event.Status) bool) (status event.Status) {
	r.t.Helper()
	testenv.Eventually(r.t, what, func() (err error) {
		if r.alive.Err() != nil {
			r.t.Fatalf("the run ended while waiting for %s: %v", what, r.stop())
		}
		if status, err = r.tryStatus(); err == nil && !done(status) {
			return fmt.Errorf("the status is %+v", status)
		}
		return err
	})
	return status
}

// awaitState waits until a resource is in a state, and satisfies the further conditions.
func (r running) awaitState(name string, state event.State, conditions ...func(event.Resource) bool) (found event.Resource) {
	r.t.Helper()
	r.await(fmt.Sprintf("%s to be %s", name, state), func(status event.Status) bool {
		found, _ = status.Find(name)
		return found.State == state && !slices.ContainsFunc(conditions, func(holds func(event.Resource) bool) bool { return !holds(found) })
	})
	return found
}

func restarts(n int) func(event.Resource) bool {
	return func(r event.Resource) bool { return r.Restarts == n }
}

func says(text string) func(event.Resource) bool {
	return func(r event.Resource) bool { return strings.Contains(r.Message, text) }
}

// events returns the journal so far.
func (h *host) events() (all []event.Event) {
	h.t.Helper()
	client, err := h.client()
	testenv.Must(h.t, err)
	testenv.Must(h.t, client.Events(h.t.Context(), "", false, func(e event.Event) error {
		all = append(all, e)
		return nil
	}))
	return all
}

func (r running) mustStop() {
	r.t.Helper()
	testenv.Must(r.t, r.stop())
}

// last returns the group of the last match of a pattern in the log.
func (h *host) last(pattern string) string {
	h.t.Helper()
	all := regexp.MustCompile(pattern).FindAllStringSubmatch(h.log.String(), -1)
	if len(all) == 0 {
		h.t.Fatalf("nothing matches %s", pattern)
	}
	return all[len(all)-1][1]
}

// pid is that of the first resource.
func (h *host) pid() int { return h.status().Resources[0].PID }

// config reaches an environment through the kubeconfig of the run.
func (r running) config(environment string) *rest.Config {
	r.t.Helper()
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(
		&clientcmd.ClientConfigLoadingRules{ExplicitPath: r.status().Kubeconfig},
		&clientcmd.ConfigOverrides{CurrentContext: environment}).ClientConfig()
	testenv.Must(r.t, err)
	config.QPS = -1
	return config
}

func inOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		_, rest, found := strings.Cut(text, part)
		if !found {
			t.Fatalf("%q is missing, or out of the order %q", part, parts)
		}
		text = rest
	}
}
