// Package apphosttest runs an AppHost for the length of a Go test.
//
//	app := apphost.New()
//	app.AddOperator("operator", ".").RunWithKubernetes(embedded.AddCluster(app, "dev"))
//	host := apphosttest.Start(t, app)
//	client := kubernetes.NewForConfigOrDie(host.Config("dev"))
//
// Each host has its own state, ports and cluster names, so tests may run in parallel.
package apphosttest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/store"
)

const pollInterval = 20 * time.Millisecond

// Host is a running AppHost. Its methods stop the test when they fail.
type Host struct {
	// Timeout bounds each wait. It starts at a minute.
	Timeout time.Duration

	t      testing.TB
	output *transcript
	run    *control.Client
}

// Start runs the AppHost, with any further flags of "run", and returns once it is ready. It
// is torn down when the test ends, and its output is printed if the test failed. Findings are always logged,
// and fail the test if it is given [Strict]. It does not reload, and has no dashboard unless given "--no-dashboard=false".
func Start(t testing.TB, app *apphost.App, flags ...string) *Host {
	t.Helper()
	h := &Host{Timeout: time.Minute, t: t, output: &transcript{}}
	stateDir := t.TempDir()
	app.WithStateDir(stateDir).WithCommands(func(root *cobra.Command) {
		root.SetIn(strings.NewReader(""))
		root.SetOut(h.output)
		root.SetErr(h.output)
	})
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan struct{})
	var runErr error
	go func() {
		defer close(ended)
		defer cancel()
		runErr = app.Execute(ctx, append([]string{"run", "--no-watch", "--no-dashboard"}, flags...))
	}()
	t.Cleanup(func() {
		h.logFindings()
		cancel()
		<-ended
		if runErr != nil {
			t.Errorf("the AppHost failed: %v", runErr)
		}
		if t.Failed() {
			t.Logf("the AppHost printed:\n%s", h.output)
		}
	})
	// A first build may take minutes, so only the test's own timeout ends this wait.
	var err error
	find := func() (*control.Client, error) { return control.Connect(store.AppID(stateDir)) }
	if h.run, err = control.AwaitReady(ctx, find, ""); err != nil {
		t.Fatal("the AppHost ended before it was ready")
	}
	return h
}

// For returns the same host for a subtest, so that a failure stops that subtest.
func (h *Host) For(t testing.TB) *Host {
	other := *h
	other.t = t
	return &other
}

func (h *Host) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *Host) status() event.Status {
	h.t.Helper()
	status, err := h.run.Status(context.Background())
	h.must(err)
	return status
}

// Config returns an administrator's configuration for an environment that the run uses.
func (h *Host) Config(environment string) *rest.Config {
	h.t.Helper()
	config, err := h.kubeconfig(environment).ClientConfig()
	h.must(err)
	config.QPS = -1
	return config
}

func (h *Host) kubeconfig(environment string) clientcmd.ClientConfig {
	h.t.Helper()
	file, err := clientcmd.LoadFromFile(h.status().Kubeconfig)
	h.must(err)
	return clientcmd.NewNonInteractiveClientConfig(*file, environment, &clientcmd.ConfigOverrides{}, nil)
}

// Endpoint returns the URL of a resource's endpoint.
func (h *Host) Endpoint(resource, name string) string {
	h.t.Helper()
	for _, r := range h.status().Resources {
		if i := slices.IndexFunc(r.Endpoints, func(e event.Endpoint) bool { return e.Name == name }); r.Name == resource && i >= 0 {
			return r.Endpoints[i].URL
		}
	}
	h.t.Fatalf("the AppHost has no resource %q with an endpoint %q", resource, name)
	return ""
}

// Logs returns what an operator or a resource has printed.
func (h *Host) Logs(name string) string {
	h.t.Helper()
	var text strings.Builder
	h.must(h.run.Logs(context.Background(), name, false, func(line control.Line) error {
		text.WriteString(line.Text + "\n")
		return nil
	}))
	return text.String()
}

// Output returns what the AppHost has printed: everybody's logs, warnings and findings.
func (h *Host) Output() string { return h.output.String() }

// Restart restarts or starts an operator or a resource, and returns once it is ready.
func (h *Host) Restart(name string) {
	h.t.Helper()
	h.must(h.run.Restart(context.Background(), name))
}

// Stop stops an operator or a resource.
func (h *Host) Stop(name string) {
	h.t.Helper()
	h.must(h.run.Stop(context.Background(), name))
}

// WaitFor calls check until it returns nil, and fails with its last error after Timeout.
func (h *Host) WaitFor(what string, check func() error) {
	h.t.Helper()
	for deadline := time.Now().Add(h.Timeout); ; time.Sleep(pollInterval) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			h.t.Fatalf("waited %s for %s: %v", h.Timeout, what, err)
		}
	}
}

// WaitForLog waits until an operator or a resource has printed text.
func (h *Host) WaitForLog(name, text string) {
	h.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), h.Timeout)
	defer cancel()
	var printed strings.Builder
	found := errors.New("found")
	err := h.run.Logs(ctx, name, true, func(line control.Line) error {
		// The text may span lines, so the search starts a little before this one.
		from := max(printed.Len()-len(text), 0)
		printed.WriteString(line.Text + "\n")
		if strings.Contains(printed.String()[from:], text) {
			return found
		}
		return nil
	})
	if !errors.Is(err, found) {
		h.must(err)
		h.t.Fatalf("waited %s for %s to print %q: it has not", h.Timeout, name, text)
	}
}

// WaitForCondition waits until an object's condition is True, for its current generation if it says which, and returns the object.
func (h *Host) WaitForCondition(environment string, resource schema.GroupVersionResource, namespace, name, condition string) (o *unstructured.Unstructured) {
	h.t.Helper()
	client, err := dynamic.NewForConfig(h.Config(environment))
	h.must(err)
	h.WaitFor(fmt.Sprintf("%s %s to be %s", resource.Resource, name, condition), func() error {
		if o, err = client.Resource(resource).Namespace(namespace).Get(context.Background(), name, metav1.GetOptions{}); err != nil {
			return err
		}
		var typed struct {
			Status struct {
				Conditions []metav1.Condition `json:"conditions"`
			} `json:"status"`
		}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &typed); err != nil {
			return err
		}
		c := meta.FindStatusCondition(typed.Status.Conditions, condition)
		if c == nil || c.Status != metav1.ConditionTrue || (c.ObservedGeneration != 0 && c.ObservedGeneration != o.GetGeneration()) {
			return fmt.Errorf("its conditions are %+v", typed.Status.Conditions)
		}
		return nil
	})
	return o
}
