package apphosttest_test

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/apphost/apphosttest"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/runmode"
	"github.com/operatorhost/operatorhost/test/testenv"
)

func TestParallelHostsDoNotCollide(t *testing.T) {
	testenv.SkipIfShort(t, "a cluster")
	var servers sync.Map
	for _, name := range []string{"one", "two"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := apphost.New()
			app.AddOperator("quickstart", filepath.Join(testenv.Root(t), "samples", "quickstart")).
				RunWithKubernetes(embedded.AddCluster(app, "dev"), runmode.WithSeed("examples"))
			host := apphosttest.Start(t, app)

			greetings := schema.GroupVersionResource{Group: "quickstart.operatorhost.dev", Version: "v1", Resource: "greetings"}
			host.WaitForCondition("dev", greetings, "quickstart-system", "hello", "Ready")
			host.WaitForLog("quickstart", "Published the greeting")
			config := host.Config("dev")
			_, err := kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps("quickstart-system").Get(t.Context(), "hello", metav1.GetOptions{})
			testenv.Must(t, err)
			if _, shared := servers.LoadOrStore(config.Host, true); shared {
				t.Error("both hosts got one cluster")
			}
		})
	}
}

// failing stands in for a test that fails.
type failing struct {
	testing.TB
	log      strings.Builder
	cleanups []func()
}

func (f *failing) Cleanup(do func())                 { f.cleanups = append(f.cleanups, do) }
func (f *failing) Failed() bool                      { return true }
func (f *failing) Fatal(...any)                      { runtime.Goexit() }
func (f *failing) Logf(format string, args ...any)   { fmt.Fprintf(&f.log, format, args...) }
func (f *failing) Errorf(format string, args ...any) { f.Logf(format, args...) }

func TestLogsArePrintedOnFailure(t *testing.T) {
	app, test := apphost.New(), &failing{TB: t}
	app.AddExecutable("broken", "sh", "-c", "echo last words; exit 3").WithHTTPEndpoint()
	var wg sync.WaitGroup
	wg.Go(func() { apphosttest.Start(test, app) })
	wg.Wait()
	for _, cleanup := range test.cleanups {
		cleanup()
	}
	testenv.Contains(t, test.log.String(), "exit status 3", "[broken] last words")
}
