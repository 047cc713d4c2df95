package main

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/store"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
)

// tripwire stands between an AppHost and a real API server, and kills the AppHost at a chosen request.
type tripwire struct {
	kubeconfig string
	inFlight   sync.RWMutex

	mu       sync.Mutex
	seen, at int
	// after lets the fatal request through, so the server acts and the AppHost never learns of it.
	after  bool
	victim *os.Process
}

func newTripwire(t *testing.T, config *rest.Config) *tripwire {
	w := &tripwire{kubeconfig: filepath.Join(t.TempDir(), "config")}
	target, err := url.Parse(config.Host)
	testenv.Must(t, err)
	proxy := &httputil.ReverseProxy{ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}
	proxy.Transport, err = rest.TransportFor(config)
	testenv.Must(t, err)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(out http.ResponseWriter, req *http.Request) {
		// A watch changes nothing, and would never end by itself.
		if req.URL.Query().Has("watch") {
			proxy.ServeHTTP(out, req)
			return
		}
		w.inFlight.RLock()
		defer w.inFlight.RUnlock()
		body, _ := io.ReadAll(req.Body)
		req.Body = io.NopCloser(bytes.NewReader(body))
		if w.pass(req) {
			proxy.ServeHTTP(out, req.WithContext(context.WithoutCancel(req.Context())))
		}
	}))
	server.Config.ErrorLog = proxy.ErrorLog
	server.StartTLS()
	t.Cleanup(server.Close)
	ca, err := cert.EncodeCertificates(server.Certificate())
	testenv.Must(t, err)
	testenv.Must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"c": {Server: server.URL, CertificateAuthorityData: ca}},
		Contexts: map[string]*clientcmdapi.Context{"k3d-wire": {Cluster: "c"}},
	}, w.kubeconfig))
	return w
}

// pass counts the AppHost's writes: between two of them, nothing in the cluster depends on when it dies.
func (w *tripwire) pass(req *http.Request) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if req.Method == http.MethodGet || req.URL.Query().Has("dryRun") || strings.HasPrefix(req.UserAgent(), "Go-http-client") {
		return true
	}
	w.seen++
	if w.seen != w.at {
		return true
	}
	_ = w.victim.Kill()
	return w.after
}

func (w *tripwire) start(t *testing.T, dir string, at int, after bool, args ...string) *program {
	w.mu.Lock()
	defer w.mu.Unlock()
	p := startWith(t, dir, []string{"KUBECONFIG=" + w.kubeconfig}, append([]string{"--context=k3d-wire"}, args...)...)
	w.seen, w.at, w.after, w.victim = 0, at, after, p.Process
	return p
}

// arm kills the program that is running at a later write.
func (w *tripwire) arm(writes int, after bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.at, w.after = w.seen+writes, after
}

// settle waits for requests that outlived their sender, and returns the number of writes.
func (w *tripwire) settle() int {
	w.inFlight.Lock()
	defer w.inFlight.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.seen
}

// awaitNoProcess looks for anything that descends from a program, by a variable that all of it inherits.
func awaitNoProcess(t *testing.T, marker string) {
	t.Helper()
	testenv.Eventually(t, "every child to be gone", func() error {
		all, _ := filepath.Glob("/proc/[0-9]*/environ")
		for _, path := range all {
			if env, _ := os.ReadFile(path); bytes.Contains(env, []byte(marker)) {
				line, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "cmdline"))
				return fmt.Errorf("%q is running", line)
			}
		}
		return nil
	})
}

// inventory lists every object of the kinds that a run touches. CRDs are shown by content, since the persistent policy may write to them.
func inventory(t *testing.T, in widget.In, persistent bool) string {
	var all strings.Builder
	for _, name := range []string{
		"customresourcedefinitions.v1.apiextensions.k8s.io", "leases.v1.coordination.k8s.io", "configmaps.v1.", "secrets.v1.", "serviceaccounts.v1.",
		"mutatingwebhookconfigurations.v1.admissionregistration.k8s.io", "validatingwebhookconfigurations.v1.admissionregistration.k8s.io",
		"clusterroles.v1.rbac.authorization.k8s.io", "clusterrolebindings.v1.rbac.authorization.k8s.io", "deployments.v1.apps",
		"gears.v1." + in.Group,
	} {
		resource, _ := schema.ParseResourceArg(name)
		list, err := in.Client.Resource(*resource).List(t.Context(), metav1.ListOptions{})
		testenv.Must(t, err)
		for _, o := range list.Items {
			version := o.GetResourceVersion()
			if persistent && *resource == ownership.CRDs {
				content, _ := json.Marshal([]any{o.Object["spec"], o.GetAnnotations(), o.GetLabels()})
				version = string(content)
			}
			if o.GetNamespace() != "kube-system" && o.GetName() != "default" {
				fmt.Fprintln(&all, o.GetKind(), o.GetNamespace(), o.GetName(), o.GetUID(), version)
			}
		}
	}
	return all.String()
}

// ownCluster is for a test that looks at everything in its cluster.
func ownCluster(t *testing.T, options ...embedded.Option) *rest.Config {
	testenv.SkipIfShort(t, "a cluster")
	cluster, err := embedded.AddCluster(testenv.Host{}, "own", options...).Provider().Connect(t.Context(), environments.Request{Name: "own"})
	testenv.Must(t, err)
	t.Cleanup(func() { _ = cluster.Close(context.Background()) })
	config, err := cluster.RESTConfig()
	testenv.Must(t, err)
	return config
}

var kills = flag.Int("kills", 15, "how many runs TestKilledAtRandomPoints kills under the ephemeral policy; a third as many under the other")

func TestKilledAtRandomPoints(t *testing.T) {
	for _, c := range []struct {
		policy string
		kills  int
	}{{"ephemeral", *kills}, {"persistent", (*kills + 2) / 3}} {
		t.Run(c.policy, func(t *testing.T) {
			t.Parallel()
			config, persistent := ownCluster(t), c.policy == "persistent"
			in, wire := widget.New(t).WithWebhooks().In(config), newTripwire(t, config)
			// The cluster already has a deployed copy, one of the two CRDs, and an instance of that.
			in.Write("deploy/gear.yaml", strings.NewReplacer("widgets", "gears", "Widget", "Gear").Replace(in.Read("deploy/crd.yaml")))
			in.Write("gear.yaml", "apiVersion: example.test/v1\nkind: Gear\nmetadata: {name: old, namespace: example-system, finalizers: [a.test/b]}\n")
			in.Apply("deploy/gear.yaml")
			in.Apply("deploy/operator.yaml")
			in.Write("deploy/secret.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: token}\n")
			in.Edit("seed.yaml", "name: seeded", "name: seeded, finalizers: [example.test/cleanup]")
			args := []string{"run", "--as-service-account", "--crds", c.policy, "--seed", "seed.yaml", "--", "true"}
			if persistent {
				in.Apply("deploy/crd.yaml")
			}
			wire.start(t, in.Dir, 0, false, args...).expect(0)
			writes := wire.settle()
			in.Apply("gear.yaml")
			before := inventory(t, in, persistent)

			random := rand.New(rand.NewPCG(1, uint64(c.kills)))
			for round, killed := 0, 0; killed < c.kills; round++ {
				at := 1 + random.IntN(writes)
				victim := wire.start(t, in.Dir, at, random.IntN(2) == 0, args...)
				if round%7 == 6 {
					// Before the first write, while it is still building.
					time.AfterFunc(time.Duration(random.IntN(200))*time.Millisecond, func() { _ = victim.Process.Kill() })
				}
				if code := victim.wait(); code == -1 {
					killed++
				} else if code != 0 {
					t.Fatalf("round %d: exit %d", round, code)
				}
				wire.settle()
				awaitNoProcess(t, wire.kubeconfig)
				if round%5 == 4 {
					wire.start(t, in.Dir, 0, false, args...).expect(0)
				} else {
					wire.start(t, in.Dir, 0, false, "clean", "--yes").expect(0)
				}
				if after := inventory(t, in, persistent); after != before {
					t.Fatalf("round %d, killed at write %d of %d: the cluster changed:\n%s", round, at, writes, cmp.Diff(before, after))
				}
			}
		})
	}
}

func TestKilledRunTakesItsEmbeddedClusterAlong(t *testing.T) {
	t.Parallel()
	dir := widget.New(t).Dir
	marker := "MARKER=" + dir
	startWith(t, dir, []string{marker}, "run").ready().signal(syscall.SIGKILL).wait()
	awaitNoProcess(t, marker)
	start(t, dir, "status").expect(1, "not running")
	start(t, dir, "clean").expect(0, "Nothing to clean")
}

func TestNextRunKeepsTheDeadRunsResourcesUntilItEnds(t *testing.T) {
	t.Parallel()
	in := widget.New(t).In(testenv.Config(t))
	dead := start(t, in.Dir, "run", "--context", "SHARED").ready()
	_, err := in.Create("mine", 2)
	testenv.Must(t, err)
	start(t, in.Dir, "clean", "--context", "SHARED").expect(0, "Nothing to clean")
	dead.signal(syscall.SIGKILL).wait()
	start(t, in.Dir, "clean", "--context", "SHARED").expect(1, "CRD widgets."+in.Group+", with all its instances", "--yes")

	in.Edit("main.go", `"first"`, `"second"`)
	next := start(t, in.Dir, "run", "--context", "SHARED").ready()
	in.AwaitSeen("mine", "second:2")
	start(t, in.Dir, "stop").expect(0)
	next.expect(0, "Taking over")
	if in.CRD() != nil {
		t.Error("the CRD was left")
	}
}

func TestRunOnAnotherMachineIsDeadOnlyOnceItsLeaseExpires(t *testing.T) {
	t.Parallel()
	in := widget.New(t).In(testenv.Config(t))
	start(t, in.Dir, "run", "--context", "SHARED").ready().signal(syscall.SIGKILL).wait()
	leases := in.Client.Resource(schema.GroupVersionResource{Group: "coordination.k8s.io", Version: "v1", Resource: "leases"}).Namespace(ownership.LeaseNamespace)
	list, err := leases.List(t.Context(), metav1.ListOptions{LabelSelector: "operatorhost.dev/apphost=" + in.CRD().GetLabels()["operatorhost.dev/apphost"]})
	testenv.Must(t, err)
	lease := list.Items[0].GetName()
	// Without its lock file, a run is unknown to this machine.
	testenv.Must(t, os.Remove(filepath.Join(store.CacheDir(), "runs", strings.TrimPrefix(lease, "apphost-run-")+".lock")))
	clone := in.Copy().Dir
	start(t, clone, "clean", "--yes", "--context", "SHARED").expect(0, "Nothing to clean")

	_, err = leases.Patch(t.Context(), lease, types.MergePatchType, []byte(`{"spec":{"leaseDurationSeconds":1}}`), metav1.PatchOptions{})
	testenv.Must(t, err)
	testenv.Eventually(t, "clean to remove the CRD", func() error {
		start(t, clone, "clean", "--yes", "--context", "SHARED").expect(0)
		if in.CRD() != nil {
			return os.ErrExist
		}
		return nil
	})
}
