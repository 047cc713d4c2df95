package apphost_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/url"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
	"github.com/operatorhost/operatorhost/runmode"
)

// checkWebhooks tries each once, with no waiting: ready must mean that they answer.
func checkWebhooks(t *testing.T, in widget.In, name string) {
	t.Helper()
	_, err := in.Create(name, 101)
	testenv.ErrorContains(t, err, "too large")
	_, err = in.Create(name, 0)
	testenv.Must(t, err)
	testenv.Must(t, converts(t, in, name, 7))
}

func converts(t *testing.T, in widget.In, name string, want int64) error {
	v2, err := in.Widgets("v2").Get(t.Context(), name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if width, _, _ := unstructured.NestedInt64(v2.Object, "spec", "width"); width != want {
		return fmt.Errorf("as v2 it is %v, want the width %d", v2.Object["spec"], want)
	}
	return nil
}

// webhookConfigs returns the validating configurations that are about the operator's group, as JSON.
func webhookConfigs(t *testing.T, in widget.In) string {
	list, err := kubernetes.NewForConfigOrDie(testenv.Config(t)).AdmissionregistrationV1().ValidatingWebhookConfigurations().List(t.Context(), metav1.ListOptions{})
	testenv.Must(t, err)
	var all strings.Builder
	for _, config := range list.Items {
		if strings.HasPrefix(config.Name, in.Namespace) {
			testenv.Must(t, json.NewEncoder(&all).Encode(config))
		}
	}
	return all.String()
}

func conversionOf(in widget.In) string {
	crd := in.CRD()
	config, _, _ := unstructured.NestedMap(crd.Object, "spec", "conversion", "webhook", "clientConfig")
	return fmt.Sprint(config, crd.GetAnnotations())
}

func TestWebhooksAnswerAsSoonAsItIsReady(t *testing.T) {
	t.Parallel()
	p := widget.New(t).WithWebhooks()
	p.Edit("seed.yaml", "size: 3", "size: 0")
	h, in := hostFor(t, p, runmode.WithSeed("seed.yaml"))
	r := h.run()
	checkWebhooks(t, in, "first")
	in.AwaitSeen("seeded", "first:7")
	testenv.Contains(t, webhookConfigs(t, in), `"failurePolicy":"Fail"`, `"key":"exempt"`, `"url":"https://127.0.0.1:`, in.Namespace+"-apphost-")

	r.mustStop()
	before, after, stopped := strings.Cut(h.log.String(), "[widget] stopping")
	testenv.Contains(t, before, "Removed validatingwebhookconfigurations", "Removed mutatingwebhookconfigurations")
	if !stopped || strings.Contains(after, "webhookconfigurations") {
		t.Error("the webhooks did not go before the operator")
	}
	if webhookConfigs(t, in) != "" || in.CRD() != nil {
		t.Error("something is left")
	}
}

func testWebhooksInKind(t *testing.T, cluster *environments.Cluster) {
	p, h := widget.New(t).WithWebhooks(), newHost(t)
	h.AddOperator("widget", p.Dir).RunWithKubernetes(h.AddEnvironment("dev", sharedCluster{cluster}))
	checkWebhooks(t, p.In(h.run().config("dev")), "first")
	relay, err := url.Parse(h.last(`reaches them at (\S+)`))
	testenv.Must(t, err)
	if conn, err := net.Dial("tcp", "127.0.0.1:"+relay.Port()); err == nil {
		t.Error("the relay listens on more than the nodes' network", conn.Close())
	}
}

func TestPersistentConversionIsPutBack(t *testing.T) {
	t.Parallel()
	h, in := hostFor(t, widget.New(t).WithWebhooks(), runmode.WithPersistentCRDs())
	in.Edit("deploy/crd.yaml", "metadata:\n", "metadata:\n  annotations: {cert-manager.io/inject-ca-from: a/b}\n")
	in.Apply("deploy/crd.yaml")
	before := conversionOf(in)
	r := h.run()
	checkWebhooks(t, in, "first")
	if r.mustStop(); conversionOf(in) != before {
		t.Errorf("conversion went from %s to %s", before, conversionOf(in))
	}
}

func TestConversionOfSomebodyElsesCRDIsLeft(t *testing.T) {
	t.Parallel()
	h, in := hostFor(t, widget.New(t).WithWebhooks())
	in.Apply("deploy/crd.yaml")
	before := conversionOf(in)
	if h.run(); conversionOf(in) != before {
		t.Errorf("conversion went from %s to %s", before, conversionOf(in))
	}
	testenv.Contains(t, h.log.String(), "stays as the cluster has it")
}

func TestTwoRunsShareACRDAndTheCreatorLeavesFirst(t *testing.T) {
	t.Parallel()
	creator, in := hostFor(t, widget.New(t).WithWebhooks())
	other, _ := hostFor(t, in.Copy())
	first := creator.run()
	second := other.run()
	first.mustStop()
	_, err := in.Create("after", 4)
	testenv.Must(t, err)
	in.AwaitSeen("after", "first:4")
	testenv.Eventually(t, "the other run to take conversion over", func() error { return converts(t, in, "after", 4) })
	if second.mustStop(); in.CRD() != nil {
		t.Error("the last run left the CRD")
	}
}

func TestUnreachableMachineOffersToRunWithout(t *testing.T) {
	t.Parallel()
	// The relay listens on one loopback address, and the API server is sent to another.
	h, in := hostFor(t, widget.New(t).WithWebhooks(), runmode.WithWebhookRoute("127.0.0.2", "127.0.0.1:0"))
	testenv.ErrorContains(t, h.execute("run"), "cannot reach this machine", "127.0.0.2", "--no-webhooks")
	if in.CRD() != nil {
		t.Error("the CRD was created")
	}
	h.run("--no-webhooks")
	_, err := in.Create("large", 101)
	testenv.Must(t, err)
}

func TestClusterThatIsNotLocal(t *testing.T) {
	t.Parallel()
	p, h := widget.New(t).WithWebhooks(), newHost(t)
	remote := testenv.Cluster(t)
	remote.Local = false
	h.AddOperator("widget", p.Dir).RunWithKubernetes(h.AddEnvironment("prod", sharedCluster{remote}))
	in := p.In(testenv.Config(t))

	r := h.run()
	testenv.Contains(t, h.log.String(), "its webhooks are off", "--webhooks")
	if webhookConfigs(t, in) != "" {
		t.Error("webhooks were registered without being asked for")
	}
	r.mustStop()

	in.Apply("deploy/operator.yaml")
	testenv.ErrorContains(t, h.execute("run"), "also deployed", p.Namespace+"/controller", "--alongside-deployed")
	r = h.run("--alongside-deployed", "--webhooks")
	checkWebhooks(t, in, "first")
	r.mustStop()

	_, err := kubernetes.NewForConfigOrDie(testenv.Config(t)).AppsV1().Deployments(p.Namespace).
		Patch(t.Context(), "controller", types.MergePatchType, []byte(`{"spec":{"replicas":0}}`), metav1.PatchOptions{})
	testenv.Must(t, err)
	testenv.Must(t, h.execute("run", "--", "true"))
}

func TestDeployedCopyInALocalClusterIsAWarningAndUntouched(t *testing.T) {
	t.Parallel()
	h, in := hostFor(t, widget.New(t).WithWebhooks())
	in.Apply("deploy/operator.yaml")
	in.Apply("deploy/webhooks.yaml")
	before := webhookConfigs(t, in)
	testenv.Must(t, h.execute("run", "--", "true"))
	testenv.Contains(t, h.log.String(), `warning: operator "widget": it is also deployed`)
	if after := webhookConfigs(t, in); after != before {
		t.Errorf("its webhooks went from %s to %s", before, after)
	}
}
