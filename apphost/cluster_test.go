package apphost_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
	"github.com/operatorhost/operatorhost/runmode"
)

// takeForDead does what a colleague's run does to one that has slept.
func takeForDead(t *testing.T, r running, in widget.In) {
	crd := in.CRD()
	mine := metav1.ListOptions{LabelSelector: "operatorhost.dev/apphost=" + crd.GetLabels()["operatorhost.dev/apphost"]}
	admission := kubernetes.NewForConfigOrDie(testenv.Config(t)).AdmissionregistrationV1()
	testenv.Must(t, admission.ValidatingWebhookConfigurations().DeleteCollection(t.Context(), metav1.DeleteOptions{}, mine))
	testenv.Must(t, admission.MutatingWebhookConfigurations().DeleteCollection(t.Context(), metav1.DeleteOptions{}, mine))
	testenv.Must(t, in.Client.Resource(ownership.CRDs).Delete(t.Context(), crd.GetName(), metav1.DeleteOptions{}))
	r.await("the CRD to go", func(event.Status) bool { return in.CRD() == nil })
	leases := in.Client.Resource(coordinationv1.SchemeGroupVersion.WithResource("leases")).Namespace(ownership.LeaseNamespace)
	testenv.Must(t, leases.DeleteCollection(t.Context(), metav1.DeleteOptions{}, mine))
}

func TestARunThatLostItsLeaseSaysSoAndInstallsAgain(t *testing.T) {
	t.Parallel()
	h, in := hostFor(t, widget.New(t).WithWebhooks(), runmode.WithSeed("seed.yaml"))
	r := h.run()
	in.AwaitSeen("seeded", "first:3")
	takeForDead(t, r, in)
	r.awaitState("widget", event.Ready, restarts(1))
	r.awaitState("dev", event.Ready)
	checkWebhooks(t, in, "after")
	in.AwaitSeen("seeded", "first:3")
	testenv.Contains(t, h.log.String(), `warning: environment "dev": this run has lost its Lease`)
	if !slices.ContainsFunc(h.events(), func(e event.Event) bool {
		return e.Resource == "dev" && e.Status != nil && e.Status.State == event.Unhealthy
	}) {
		t.Error("the cluster was shown as ready all along")
	}
	r.mustStop()
	if in.CRD() != nil || webhookConfigs(t, in) != "" {
		t.Error("what was installed again was left")
	}
}

func TestAfterALostLeasePrerequisitesComeBackFirst(t *testing.T) {
	t.Parallel()
	p, h := widget.New(t), newHost(t)
	dev := h.shared()
	h.WithDir(p.Dir).AddManifests("crds", dev, "deploy/crd.yaml")
	h.AddOperator("widget", p.Dir).RunWithKubernetes(dev, runmode.RequireExistingCRDs())
	r, in := h.run(), p.In(testenv.Config(t))
	takeForDead(t, r, in)
	r.awaitState("widget", event.Ready, restarts(1))
	if in.CRD() == nil || strings.Contains(h.log.String(), "required CRDs are missing") {
		t.Error("the operator did not wait for its prerequisite")
	}
}

func TestAClusterThatStopsAnsweringIsUnhealthy(t *testing.T) {
	t.Parallel()
	config := testenv.Config(t)
	target, err := url.Parse(config.Host)
	testenv.Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(config)
	testenv.Must(t, err)
	var down atomic.Bool
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if down.Load() {
			http.Error(w, "away", http.StatusBadGateway)
			return
		}
		proxy.ServeHTTP(w, req)
	}))
	defer front.Close()
	cluster := testenv.Cluster(t)
	cluster.Kubeconfig.Clusters[cluster.Kubeconfig.Contexts[cluster.Kubeconfig.CurrentContext].Cluster] = &clientcmdapi.Cluster{Server: front.URL}
	h := newHost(t)
	p := widget.New(t)
	h.AddOperator("widget", p.Dir).RunWithKubernetes(h.AddEnvironment("dev", sharedCluster{cluster}))
	r := h.run()

	down.Store(true)
	r.awaitState("dev", event.Unhealthy, says("cannot reach"))
	testenv.ErrorContains(t, h.execute("wait", "--timeout=1s"), "dev is unhealthy")
	p.Edit("main.go", `"first"`, `"second"`)
	r.awaitState("widget", event.EditFailed)
	down.Store(false)
	r.awaitState("widget", event.Ready, restarts(1))
	r.await("the run to be ready again", func(status event.Status) bool { return status.Ready && status.Environments[0].State == event.Ready })

	down.Store(true)
	r.awaitState("dev", event.Unhealthy, says("cannot reach"))
	testenv.ErrorContains(t, r.stop(), "cannot reach", "apphost clean")
	down.Store(false)
	testenv.Must(t, h.execute("clean", "--yes"))
	testenv.Contains(t, h.out.String(), "Cleaned")
}
