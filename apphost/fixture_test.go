package apphost_test

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/runmode"
	"github.com/operatorhost/operatorhost/test/testenv"
	"github.com/operatorhost/operatorhost/test/testenv/widget"
)

func TestMain(m *testing.M) { testenv.Main(m) }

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
	// stop interrupts the run and returns its error.
	stop func() error
}

func (h *host) run(args ...string) running {
	h.t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	before := strings.Count(h.log.String(), "Press Ctrl-C")
	go func() { done <- h.Execute(ctx, append([]string{"run"}, args...)) }()
	r := running{host: h, stop: sync.OnceValue(func() error {
		cancel()
		return <-done
	})}
	h.t.Cleanup(func() { _ = r.stop() })
	testenv.Eventually(h.t, "the run to be ready", func() error {
		if len(done) > 0 {
			h.t.Fatalf("the run ended: %v", r.stop())
		}
		if strings.Count(h.log.String(), "Press Ctrl-C") == before {
			return context.DeadlineExceeded
		}
		return nil
	})
	return r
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

func (h *host) pid() int {
	pid, _ := strconv.Atoi(h.last(`started pid=(\d+)`))
	return pid
}

// config reaches an environment through the kubeconfig that the run announced.
func (r running) config(environment string) *rest.Config {
	r.t.Helper()
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(
		&clientcmd.ClientConfigLoadingRules{ExplicitPath: r.last(`KUBECONFIG='(.*)'`)},
		&clientcmd.ConfigOverrides{CurrentContext: environment}).ClientConfig()
	testenv.Must(r.t, err)
	config.QPS = -1
	return config
}
