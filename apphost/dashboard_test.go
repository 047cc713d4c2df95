//go:build unix

package apphost_test

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/runmode"
)

func TestDashboard(t *testing.T) {
	t.Parallel()
	shared := newBrowser(t)
	t.Run("the services sample", func(t *testing.T) { testDashboardWithTheServicesSample(browser{t, shared.ctx}) })
	t.Run("two operators", func(t *testing.T) { testDashboardWithTwoOperators(browser{t, shared.ctx}) })
	t.Run("a flood and the end", func(t *testing.T) { testDashboardThroughAFloodAndTheEnd(browser{t, shared.ctx}) })
}

func testDashboardWithTheServicesSample(b browser) {
	const secret = "dashboard-must-not-show-this"
	t := b.t
	sample := filepath.Join(testenv.Root(t), "samples", "services")
	h := newHost(t)
	token := h.AddParameter("api-token").Secret().WithDefault(secret)
	api := h.AddGoApp("api", filepath.Join(sample, "cmd", "api")).WithHTTPEndpoint().WithHTTPHealthCheck("/healthz").WithEnv("API_TOKEN", token.Value())
	h.AddOperator("quotes", sample).WithReference(api).WaitFor(api).WithEnv("API_TOKEN", token.Value()).
		RunWithKubernetes(embedded.AddCluster(h, "dev"), runmode.WithSeed("examples"))
	r := h.run()
	config := r.config("dev")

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

	b.button("Edit")
	b.until(`(text => text && (text.value = text.value.replace('topic: patience', 'topic: retries')))(document.querySelector('textarea'))`)
	b.button("Save")
	b.says("Saved Quote")
	edited, err := quotes.Namespace(list.Items[0].GetNamespace()).Get(t.Context(), "patience", metav1.GetOptions{})
	testenv.Must(t, err)
	if edited.GetAnnotations()["token"] != secret || edited.GetGeneration() != 2 {
		t.Errorf("an edit beside a masked value gave %v", edited)
	}
	b.button("Reconcile")
	b.says("patience and its ConfigMap patience")

	b.press("4")
	b.shows("crds", "quotes.services.operatorhost.dev", "Established", "ephemeral", "apphost run")
	b.press("5")
	b.shows("findings", "No findings")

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
	showsTheErrorsOfAStoppedAPI(b, r)
}

func showsTheErrorsOfAStoppedAPI(b browser, r running) {
	b.visit("objects?text=quote/patience")
	b.click("tbody a")
	// This controller heeds no annotation of its own objects.
	b.button("Reconcile")
	b.shows("failing", "FetchFailed")
	b.button("Logs of its reconciles")
	const stack = `[...document.querySelectorAll('details.error')].some(e => (e.open = true, /Reconciler error[^]*controller\.go:\d+/.test(e.textContent)))`
	b.until(stack)
	b.shows("stack")
	for _, filter := range []string{"level=error", "text=reconciler+error"} {
		b.visit("logs?" + filter)
		b.until(stack)
	}

	b.visit("traces?text=patience+refused")
	b.until(`(rows => rows.length && rows.every(row => /Error.*refused.*patience/.test(row.textContent)))([...document.querySelectorAll('tbody tr')])`)
	b.shows("failed-traces")
	b.click("tbody a")
	b.shows("failed-trace", "← Traces", "refused")
	b.click(".back")
	b.until(`document.querySelector('main input')?.value === 'patience refused'`)

	b.visit("metrics")
	const someErrors = `/[1-9]\d* errors?/.test(document.querySelector('.legend')?.textContent)`
	b.until(someErrors)
	b.visit("resources")
	b.click(`[aria-label="Start api"]`)
	r.awaitState("api", event.Ready)
	testenv.Must(b.t, r.execute("restart", "quotes"))
	// The server's own counts start again, which shows that the new process has been read.
	b.until(`(fetch('/api/metrics' + location.search).then(r => r.json()).then(all => window.counts = all[0].controllers[0]),
		window.counts?.errors < window.counts?.points.reduce((sum, point) => sum + point.failures, 0))`)
	b.visit("metrics")
	b.until(someErrors)
	b.shows("totals")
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

func testDashboardThroughAFloodAndTheEnd(b browser) {
	t, dir, log := b.t, b.t.TempDir(), &testenv.Output{}
	write := func(name, text string) { testenv.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644)) }
	write("go.mod", "module flood\n\ngo 1.26\n")
	write("main.go", flood)
	self, err := os.Executable()
	testenv.Must(t, err)
	start := func() *exec.Cmd {
		run := exec.Command(self, "run", "--level", "warn")
		run.Env, run.Stderr = append(os.Environ(), goAppFolder+"="+dir, "GO="+filepath.Join(dir, "go")), log
		testenv.Must(t, run.Start())
		t.Cleanup(func() {
			_ = run.Process.Signal(syscall.SIGCONT)
			_ = run.Process.Signal(syscall.SIGTERM)
			_ = run.Wait()
		})
		return run
	}
	run := start()
	var address string
	testenv.Eventually(t, "the dashboard's address", func() error {
		address = regexp.MustCompile(`http://\S+token=\S+\n`).FindString(log.String())
		if address == "" {
			return errors.New(log.String())
		}
		return nil
	})
	b.open(strings.TrimSpace(address) + "#logs")
	b.says("No lines yet")
	write("go", "")
	b.shows("flood", "<b>the end</b>")
	b.until(`document.querySelectorAll('.line').length <= 1000 && !document.querySelector('main b')`)

	tellsOnEveryPage := func(name, truth string) {
		for _, page := range []string{"logs", "objects", "crds", "findings", "metrics", "traces", "events", "resources"} {
			b.visit(page)
			b.until(fmt.Sprintf(`banners.textContent.includes(%q) && document.querySelector('main .card') && !document.querySelector('.badge.good')`, truth))
		}
		b.until(`document.querySelectorAll('.actions [aria-disabled=true]').length === 2 && !/\d of \d/.test(document.body.textContent)`)
		b.shows(name, "unknown")
	}
	testenv.Must(t, run.Process.Signal(syscall.SIGSTOP))
	tellsOnEveryPage("suspended", "The run does not answer")
	testenv.Must(t, run.Process.Signal(syscall.SIGCONT))
	b.says("Run is ready")
	testenv.Must(t, run.Process.Signal(syscall.SIGINT))
	_ = run.Wait()
	tellsOnEveryPage("ended", "The run has ended")
	if strings.Contains(log.String(), "flooding") {
		t.Error("the run printed lines below its --level")
	}

	keepsItsTokenFromAnotherProgram(b, strings.TrimSpace(address))
	write("main.go", strings.Replace(flood, "func main() {", "func main() {\nfmt.Println(`the next run`)\ntime.Sleep(time.Hour)", 1))
	b.visit("logs")
	start()
	b.says("the next run", "Run is ready")
}

func keepsItsTokenFromAnotherProgram(b browser, address string) {
	dashboard, err := url.Parse(address)
	testenv.Must(b.t, err)
	listener, err := net.Listen("tcp", dashboard.Host)
	testenv.Must(b.t, err)
	requests := &testenv.Output{}
	other := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(requests, r.URL, r.Header)
	})}
	go func() { _ = other.Serve(listener) }()
	defer other.Close()
	testenv.Eventually(b.t, "the page to try three times", func() error {
		if strings.Count(requests.String(), "\n") < 3 {
			return errors.New(requests.String())
		}
		return nil
	})
	if strings.Contains(requests.String(), dashboard.Query().Get("token")) {
		b.t.Errorf("the page sent its token to another program:\n%s", requests)
	}
}
