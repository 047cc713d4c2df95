// Package testenv gives this repository's tests a real cluster and what goes with it. It is not part of the
// library: it starts providers, so it stands above internal, and it is not among the source that an AppHost gets.
package testenv

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/internal/progress"
)

// Main runs the tests, closes the shared cluster and exits. Call it from TestMain.
func Main(m *testing.M) {
	code := m.Run()
	if cluster := running.Load(); cluster != nil {
		if err := cluster.Close(context.Background()); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	os.Exit(code)
}

// Host declares environments without an AppHost.
type Host struct{}

// AddEnvironment implements environments.Host.
func (Host) AddEnvironment(name string, provider environments.Provider) *environments.Environment {
	return environments.New(name, provider)
}

var running atomic.Pointer[environments.Cluster]

var shared = sync.OnceValues(func() (*environments.Cluster, error) {
	cluster, err := embedded.AddCluster(Host{}, "test").Provider().Connect(context.Background(),
		environments.Request{Name: "test", Progress: (*environments.Progress)(progress.New(os.Stderr))})
	running.Store(cluster)
	return cluster, err
})

// Cluster returns the embedded cluster that the test binary shares. The value
// is the caller's own, and as the cluster outlives the test, it is not
// Disposable and closing it does nothing.
func Cluster(t testing.TB) *environments.Cluster {
	t.Helper()
	SkipIfShort(t, "a cluster")
	cluster, err := shared()
	if err != nil {
		t.Fatal(err)
	}
	own := *cluster
	own.Kubeconfig = cluster.Kubeconfig.DeepCopy()
	own.Disposable = false
	own.Close = func(context.Context) error { return nil }
	return &own
}

// Config returns a new client configuration for the shared cluster.
func Config(t testing.TB) *rest.Config {
	t.Helper()
	config, err := Cluster(t).RESTConfig()
	if err != nil {
		t.Fatal(err)
	}
	return config
}

// Kubeconfig writes a kubeconfig for the shared cluster, and returns it with the name of its context.
func Kubeconfig(t testing.TB) (path, context string) {
	t.Helper()
	config := Cluster(t).Kubeconfig
	path = filepath.Join(t.TempDir(), "kubeconfig")
	if err := clientcmd.WriteToFile(*config, path); err != nil {
		t.Fatal(err)
	}
	return path, config.CurrentContext
}

// SkipIfShort skips, under -short, a test that needs something slow. The helpers here that supply such things call it.
func SkipIfShort(t testing.TB, needs string) {
	t.Helper()
	if testing.Short() {
		t.Skipf("this test needs %s", needs)
	}
}
