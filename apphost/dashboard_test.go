package apphost_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/runmode"
	"github.com/operatorhost/operatorhost/test/testenv"
)

func TestDashboardShowsTheServicesSample(t *testing.T) {
	t.Parallel()
	const secret = "dashboard-must-not-show-this"
	b := newBrowser(t)
	sample := filepath.Join(testenv.Root(t), "samples", "services")
	h := newHost(t)
	token := h.AddParameter("api-token").Secret().WithDefault(secret)
	api := h.AddGoApp("api", filepath.Join(sample, "cmd", "api")).WithHTTPEndpoint().WithHTTPHealthCheck("/healthz").WithEnv("API_TOKEN", token.Value())
	h.AddOperator("quotes", sample).WithReference(api).WaitFor(api).WithEnv("API_TOKEN", token.Value()).
		RunWithKubernetes(embedded.AddCluster(h, "dev"), runmode.WithSeed("examples"))
	config := h.run().config("dev")

	b.open(h.status().Dashboard)
	b.shows("resources", "api", "quotes", "http://127.0.0.1:", "cluster")

	b.press("2")
	b.shows("logs", "Starting workers")
	b.press("/")
	// Unlike a keyboard, chromedp types the slash even though the page has consumed it.
	b.until(`document.activeElement.matches('input') && (document.activeElement.select(), true)`)
	b.press("starting workers")
	b.until(`document.querySelectorAll('.line').length === 1`)

	b.click(`nav a[href="#objects"]`)
	b.shows("objects", "Quote", "patience", "retries", "Ready")
	b.click(`main a[href$="name=patience"]`)
	b.shows("object", "Ready", "Stored a quote", "Owns", "topic: patience")
	b.until(`document.querySelector('.tree')?.textContent.includes('ConfigMap')`)
	quotes := dynamic.NewForConfigOrDie(config).Resource(schema.GroupVersionResource{Group: "services.operatorhost.dev", Version: "v1", Resource: "quotes"})
	list, err := quotes.List(t.Context(), metav1.ListOptions{})
	testenv.Must(t, err)
	patch := fmt.Sprintf(`{"metadata":{"annotations":{"markup":"<img src=x>","token":%q}}}`, secret)
	_, err = quotes.Namespace(list.Items[0].GetNamespace()).Patch(t.Context(), "patience", types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	testenv.Must(t, err)
	b.shows("annotated", "markup: <img src=x>", "[redacted]")
	b.until(fmt.Sprintf(`!document.querySelector('main img') && !document.body.textContent.includes(%q)`, secret))

	b.press("4")
	b.shows("crds", "quotes.services.operatorhost.dev", "Established", "ephemeral", "apphost run")
	b.press("5")
	b.shows("denials", "Nothing has been denied")

	b.press("7")
	b.until(`[...document.querySelectorAll('tbody tr')].some(row => row.querySelectorAll('.series').length === 2)`)
	b.shows("traces", "quotes", "api")
	b.click(`tr:has(.series + .series) a`)
	b.until(`document.querySelectorAll('.bar').length >= 2`)
	b.shows("trace", "quotes", "api")

	b.press("6")
	b.until(`document.querySelectorAll('.chart .stroke').length >= 3 && document.querySelector('.chart .spot')`)
	b.shows("metrics", "Reconcile rate", "Errors", "Latency", "Queue depth")

	b.press("8")
	b.shows("events", "quotes is ready", "Starting api", "CRD quotes.services.operatorhost.dev: created")

	b.press("1")
	b.click(`[aria-label="Stop api"]`)
	b.shows("stopped", "stopped")
	b.click(`[aria-label="Start api"]`)
	b.until(`!document.querySelector('main').textContent.includes('stopped') && !document.querySelector('main .badge.warn')`)
}

// flood prints 50,000 lines a second for three seconds, once the file that it is given exists.
const flood = `package main

import ("fmt"; "os"; "strings"; "time")

func main() {
	tick := time.Tick(10 * time.Millisecond)
	for _, err := os.Stat(os.Getenv("GO")); err != nil; _, err = os.Stat(os.Getenv("GO")) {
		<-tick
	}
	for i := range 300 {
		fmt.Print(strings.Repeat(fmt.Sprintf("level=INFO msg=flooding batch=%d\n", i), 500))
		<-tick
	}
	fmt.Println("<b>the end</b>")
	time.Sleep(time.Hour)
}`

func TestDashboardOutlastsAFlood(t *testing.T) {
	t.Parallel()
	b, h, dir := newBrowser(t), newHost(t), t.TempDir()
	write := func(name, text string) { testenv.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644)) }
	write("go.mod", "module flood\n\ngo 1.26\n")
	write("main.go", flood)
	h.AddGoApp("flood", dir).WithEnv("GO", filepath.Join(dir, "go"))
	h.run()
	b.open(h.status().Dashboard + "#logs")
	b.until(`document.querySelector('.log')`)
	write("go", "")
	b.shows("flood", "<b>the end</b>")
	b.until(`document.querySelectorAll('.line').length <= 1000 && !document.querySelector('main b')`)
}
