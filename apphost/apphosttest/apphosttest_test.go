package apphosttest_test

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/apphost/apphosttest"
	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
	"github.com/operatorhost/operatorhost/runmode"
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
			host := apphosttest.Start(t, app, apphosttest.Strict)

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

// recording stands in for a test that has not failed, unless it is told to.
type recording struct {
	*failing
	failed bool
}

func (r *recording) Failed() bool      { return r.failed }
func (r *recording) Fatal(args ...any) { r.TB.Fatal(args...) }

func (r *recording) Errorf(format string, args ...any) {
	r.failed = true
	r.Logf(format, args...)
}

// shared is the cluster of all tests.
type shared struct{ cluster *environments.Cluster }

func (s shared) Connect(context.Context, environments.Request) (*environments.Cluster, error) {
	return s.cluster, nil
}

func TestMain(m *testing.M) { testenv.Main(m) }

func TestFindingsAreLoggedAndFailAStrictTest(t *testing.T) {
	for _, flags := range [][]string{nil, {apphosttest.Strict}} {
		t.Run(fmt.Sprint(flags), func(t *testing.T) {
			t.Parallel()
			p, app, test := widget.New(t).WithBugs(), apphost.New(), &recording{failing: &failing{TB: t}}
			app.AddOperator("widget", p.Dir).RunWithKubernetes(app.AddEnvironment("dev", shared{testenv.Cluster(t)}))
			host := apphosttest.Start(test, app, flags...)
			p.Write("more/a.yaml", "{apiVersion: example.test/v1, kind: Widget, metadata: {name: filed}}")
			host.ApplyFile("dev", filepath.Join(p.Dir, "more"))
			host.ApplyYAML("dev", "{apiVersion: "+p.Group+"/v1, kind: Widget, metadata: {name: prune}}")
			for _, value := range []string{"first", "second"} {
				host.Apply("dev", &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "typed"}, Data: map[string]string{"value": value}})
			}
			typed, err := kubernetes.NewForConfigOrDie(host.Config("dev")).CoreV1().ConfigMaps(p.Namespace).Get(t.Context(), "typed", metav1.GetOptions{})
			testenv.Must(t, err)
			testenv.Contains(t, typed.Data["value"], "second")
			p.In(host.Config("dev")).AwaitSeen("filed", "done")
			host.WaitFor("a finding", func() error {
				if found := host.Findings(); len(found) != 1 || found[0].Kind != "pruned-field" || found[0].Object != "Widget "+p.Namespace+"/prune" {
					return fmt.Errorf("the findings are %v", found)
				}
				return nil
			})
			for _, cleanup := range test.cleanups {
				cleanup()
			}
			testenv.Contains(t, test.log.String(), "finding: ", "dropped status.url")
			if test.failed != (flags != nil) {
				t.Errorf("failed is %v:\n%s", test.failed, &test.log)
			}
		})
	}
}
