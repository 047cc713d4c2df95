package publish_test

import (
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/publish"
)

// proxy puts a loopback server between the site and its cluster. It forwards each request for which answer returns false.
func (s *site) proxy(answer func(http.ResponseWriter, *http.Request) bool) {
	config := testenv.Config(s.t)
	forward := httputil.NewSingleHostReverseProxy(must(url.Parse(config.Host))(s.t))
	forward.ErrorLog = log.New(io.Discard, "", 0)
	forward.Transport = must(rest.TransportFor(config))(s.t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if !answer(w, req) {
			forward.ServeHTTP(w, req)
		}
	}))
	s.t.Cleanup(server.Close)
	s.cluster.Kubeconfig = &clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"proxy": {Server: server.URL}},
		Contexts:       map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy"}},
		CurrentContext: "proxy",
	}
}

func TestPassingErrorsDuringTheWaitUndoNothing(t *testing.T) {
	s := newSite(t, "flaky")
	var toFail atomic.Int32
	s.proxy(func(w http.ResponseWriter, req *http.Request) bool {
		switch {
		case !strings.Contains(req.URL.Path, "/deployments"):
		case req.Method != http.MethodGet:
			// Once the Deployment is written, only the wait reads it.
			toFail.Store(3)
		case toFail.Load() > 0:
			toFail.Add(-1)
			http.Error(w, "the API server is restarting", http.StatusServiceUnavailable)
			return true
		}
		return false
	})
	equal(t, "the revision of the install", must(s.deploy())(t).Revision, 1)
	equal(t, "errors that the install did not meet", toFail.Load(), 0)
	s.op.Args = []string{"--changed"}
	equal(t, "the revision of the upgrade", must(s.deploy())(t).Revision, 2)
	equal(t, "errors that the upgrade did not meet", toFail.Load(), 0)
}

// interruption is a Ctrl-C that comes while a command is stuck.
type interruption struct {
	t    *testing.T
	ctx  context.Context
	send context.CancelFunc
}

func newInterruption(t *testing.T) interruption {
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	return interruption{t: t, ctx: ctx, send: cancel}
}

// hang interrupts the command that made a request, and does not answer until the test ends.
func (i interruption) hang(http.ResponseWriter, *http.Request) {
	i.send()
	<-i.t.Context().Done()
}

// hangingServer returns its address.
func (i interruption) hangingServer() string {
	server := httptest.NewServer(http.HandlerFunc(i.hang))
	i.t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// ends runs a command, and returns its error, which must be the interrupt and come soon after it.
func ends[S, R any](i interruption, command func(context.Context, *publish.Input, S) (R, error), h *host, settings S) error {
	i.t.Helper()
	done := make(chan error, 1)
	go func() {
		_, err := command(i.ctx, h.Input, settings)
		done <- err
		i.send()
	}()
	<-i.ctx.Done()
	select {
	case err := <-done:
		fails(i.t, err, context.Canceled.Error())
		return err
	case <-time.After(30 * time.Second):
		i.t.Fatal("the command goes on after the interrupt")
		return nil
	}
}

// promptWriter interrupts when a question is printed.
type promptWriter interruption

func (w promptWriter) Write(data []byte) (int, error) {
	w.send()
	return len(data), nil
}

func TestAnInterruptEndsEveryStage(t *testing.T) {
	t.Run("pushing a chart", func(t *testing.T) {
		h, i := newHost(t), newInterruption(t)
		h.add("widgets", widgets(t, "widgets"), offline("prod"))
		_ = ends(i, publish.Write, h, publish.WriteSettings{Output: h.output(""), Push: "oci://" + i.hangingServer()})
	})
	t.Run("a cluster that does not answer", func(t *testing.T) {
		s := newSite(t, "silent")
		for _, path := range []string{"/secrets", "/nodes", "/version", "/apis"} {
			i := newInterruption(t)
			s.proxy(func(w http.ResponseWriter, req *http.Request) bool {
				if strings.HasSuffix(req.URL.Path, path) {
					i.hang(w, req)
				}
				return strings.HasSuffix(req.URL.Path, path)
			})
			_ = ends(i, publish.Deploy, s.host, publish.DeploySettings{})
		}
		s.untouched()
	})
	t.Run("downloading a base image", func(t *testing.T) {
		s, i := newSite(t, "pulling"), newInterruption(t)
		s.op.Publish[0].Image.Base = i.hangingServer() + "/base:1"
		_ = ends(i, publish.Deploy, s.host, publish.DeploySettings{})
		s.untouched()
	})
	t.Run("pushing an image", func(t *testing.T) {
		s, i := newSite(t, "pushing"), newInterruption(t)
		_ = ends(i, publish.Deploy, s.host, publish.DeploySettings{Registry: i.hangingServer()})
		s.untouched()
	})
	t.Run("waiting for an upgrade, whose rollback never becomes ready", func(t *testing.T) {
		s, i := newSite(t, "upgrading"), newInterruption(t)
		must(s.deploy())(t)
		s.op.Args = []string{"--changed"}
		s.interrupt.Store(&i.send)
		fails(t, ends(i, publish.Deploy, s.host, publish.DeploySettings{}), "rolled back to revision 1", "not waited for")
		equal(t, "the new argument is left", slices.Contains(s.manager().Args, "--changed"), false)
		equal(t, "the release is deployed", must(s.helm().Last(t.Context()))(t).Deployed(), true)
	})
	t.Run("destroy", func(t *testing.T) {
		s := newSite(t, "asking")
		must(s.deploy())(t)
		s.addGadget("held")

		question, yes := newInterruption(t), s.Confirm
		keyboard, typing := io.Pipe()
		defer typing.Close()
		s.Confirm = console.New(console.Options{Stdin: keyboard, Stderr: promptWriter(question)}).Confirm
		_ = ends(question, publish.Destroy, s.host, publish.DestroySettings{})

		finalizers := newInterruption(t)
		s.Confirm = yes
		var deleted atomic.Bool
		s.proxy(func(_ http.ResponseWriter, req *http.Request) bool {
			switch {
			case req.Method == http.MethodDelete && strings.HasSuffix(req.URL.Path, "/gadgets/held"):
				deleted.Store(true)
			case deleted.Load() && strings.HasSuffix(req.URL.Path, "/gadgets"):
				// A list after the deletion is the wait for the finalizer.
				finalizers.send()
			}
			return false
		})
		_ = ends(finalizers, publish.Destroy, s.host, publish.DestroySettings{DeleteCRDs: true})
		must(s.deployment(t.Context()))(t)
	})
}
