//go:build unix

package apphost_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
)

// twoOperators is a run of the widget, whose CRD has two versions, and of a fleet of 21 kinds in a cluster that is not local.
type twoOperators struct {
	running
	widget, fleet widget.In
	clients       kubernetes.Interface
}

const fleetCRD = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kind%[1]ds.example.test}
spec:
  group: example.test
  names: {kind: Kind%[1]d, plural: kind%[1]ds}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    additionalPrinterColumns: [{name: Size, type: integer, jsonPath: .spec.size}]
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`

func newFleet(t *testing.T) *widget.Project {
	p := widget.New(t)
	program, err := os.ReadFile("testdata/fleet/main.go")
	testenv.Must(t, err)
	p.Write("main.go", string(program))
	p.Write("client.go", "package main\n")
	p.Write("webhooks.go", "package main\n")
	var crds string
	for i := range 21 {
		crds += fmt.Sprintf(fleetCRD, i)
	}
	p.Write("deploy/crd.yaml", crds)
	p.Edit("deploy/operator.yaml", `--leader-elect, "--health-probe-bind-address=:8081", --config=/etc/widget/settings.txt`, `"--metrics-bind-address=:8080"`)
	p.Edit("deploy/operator.yaml", "readinessProbe: {httpGet: {path: /readyz, port: 8081}}", "")
	p.Write("examples/twin.yaml", "apiVersion: example.test/v1\nkind: Kind2\nmetadata: {name: refused}\n")
	return p
}

func runTwoOperators(t *testing.T) twoOperators {
	h, w, fleet, config := newHost(t), widget.New(t).WithWebhooks(), newFleet(t), testenv.Config(t)
	w.Write("config/samples/small.yaml", "apiVersion: example.test/v1\nkind: Widget\nmetadata: {name: small}\nspec: {size: 2}\n")
	w.Write("config/samples/broken.yaml", "apiVersion: example.test/v1\nkind: Widget\nmetadata: {name: [\n")
	h.AddOperator("widget", w.Dir).RunWithKubernetes(h.shared())
	remote := testenv.Cluster(t)
	remote.Local = false
	h.AddOperator("fleet", fleet.Dir).RunWithKubernetes(h.AddEnvironment("staging", sharedCluster{remote}))
	config.QPS = -1
	return twoOperators{running: h.run(), widget: w.In(config), fleet: fleet.In(config), clients: kubernetes.NewForConfigOrDie(config)}
}

func (r twoOperators) fleetKind(kind int, namespace string) dynamic.ResourceInterface {
	return r.fleet.Client.Resource(schema.GroupVersionResource{Group: r.fleet.Group, Version: "v1", Resource: fmt.Sprintf("kind%ds", kind)}).Namespace(namespace)
}

func (r twoOperators) create(kind int, namespace, name, status string) error {
	var o unstructured.Unstructured
	err := o.UnmarshalJSON(fmt.Appendf(nil, `{"apiVersion":"%s/v1","kind":"Kind%d","metadata":{"name":%q},"spec":{"size":3},"status":%s}`,
		r.fleet.Group, kind, name, status))
	if err == nil {
		_, err = r.fleetKind(kind, namespace).Create(r.t.Context(), &o, metav1.CreateOptions{})
	}
	return err
}

func testDashboardWithTwoOperators(b browser) {
	r := runTwoOperators(b.t)
	b.open(r.status().Dashboard)
	b.shows("operators", "widget", "fleet", "staging", "not probed")
	b.press("4")
	b.shows("versions", "v1 (stored)", "v2", "Kind20")
	b.press("6")
	b.shows("refused-metrics", "answers 401", "no known metrics address")

	r.searchesAll(b)
	r.showsColumnsAndStaleConditions(b)
	r.keepsTheLogsOfTwoKindsApart(b)
	r.refusesWritesInAClusterThatIsNotLocal(b)
	r.appliesAndEdits(b)
	r.followsAMissingRight(b)
	r.followsAChildAndADeletion(b)
	r.showsABrokenEdit(b)
	r.showsWhatDoesNotRun(b)
}

func (r twoOperators) searchesAll(b browser) {
	const ready = `{"conditions":[{"type":"Ready","status":"True","reason":"Fine","observedGeneration":1}]}`
	namespace := func(i int) string { return fmt.Sprint(r.fleet.Namespace, "-", i%4) }
	for i := range 4 {
		_, err := r.clients.CoreV1().Namespaces().Create(b.t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace(i)}}, metav1.CreateOptions{})
		testenv.Must(b.t, err)
	}
	var group errgroup.Group
	group.SetLimit(8)
	for i := range 999 {
		group.Go(func() error { return r.create(0, namespace(i), fmt.Sprintf("item-%03d", i), ready) })
	}
	testenv.Must(b.t, group.Wait())
	testenv.Must(b.t, r.create(0, namespace(3), "zebra", `{"conditions":[{"type":"Ready","status":"False","reason":"OutOfStripes"}]}`))

	b.press("3")
	b.shows("thousand", "1–50 of 1,000", "Kind0 1,000 · 1 failing", "21 kinds with no objects")
	b.until(`document.querySelector('tbody tr').textContent.includes('zebra') && document.querySelectorAll('main .card').length === 1`)
	b.button("Next")
	b.says("51–100 of 1,000")
	for _, text := range []string{"zebra", "outofstripes"} {
		b.fill("main input", "no such thing")
		b.shows("no-match", "None match", "1,000 objects")
		b.fill("main input", text)
		b.says("1–1 of 1", "Ready: OutOfStripes")
	}
	b.click("tbody a")
	b.says("Finalizers")
	b.until(`(history.back(), true)`)
	b.until(`document.querySelector('main input')?.value === 'outofstripes' && document.querySelectorAll('tbody tr').length === 1`)

	b.resize(960)
	for _, page := range []string{"resources", "objects", "crds", "logs", "findings", "events"} {
		b.visit(page)
		b.until(`!document.querySelector('main').textContent.includes('Loading')`)
		b.until(`[...document.querySelectorAll('main, main .scroll')].every(e => e.scrollWidth <= e.clientWidth)`)
		b.until(`[...document.querySelectorAll('button, .button, nav a')].every(e => e.getBoundingClientRect().right <= innerWidth)`)
		b.shows("narrow-" + page)
	}
	b.resize(1360)
}

func (r twoOperators) showsColumnsAndStaleConditions(b browser) {
	testenv.Must(b.t, r.create(0, r.fleet.Namespace, "twin", `{"conditions":[{"type":"Ready","status":"True","observedGeneration":1}]}`))
	testenv.Must(b.t, r.create(1, r.fleet.Namespace, "twin", `{"phase":"Provisioning"}`))
	_, err := r.fleetKind(0, r.fleet.Namespace).Patch(b.t.Context(), "twin", types.MergePatchType, []byte(`{"spec":{"size":4}}`), metav1.PatchOptions{})
	testenv.Must(b.t, err)
	b.visit("objects?text=twin")
	b.shows("stale", "Ready (stale)", "Size 4", "Phase Provisioning")
	b.until(`!document.querySelector('tbody .badge.good')`)
	b.button("Kind1 1")
	b.until(`document.querySelector('thead').textContent.includes('SizePhase') && document.querySelector('tbody').textContent.includes('3Provisioning')`)
}

func (r twoOperators) keepsTheLogsOfTwoKindsApart(b browser) {
	b.click("tbody a")
	b.says("Read only")
	b.button("Logs of its reconciles")
	b.shows("own-logs", "the Kind1 <b>failed</b>")
	b.until(`document.querySelectorAll('.line').length === 1`)
	b.click(".line a")
	b.says("Kind1 in "+r.fleet.Namespace, "phase: Provisioning")

	b.visit("logs?level=error&text=planted")
	b.shows("panic", "panic: planted", "at main.planted (src/fleet/main.go:42)")
	b.fill("main input", "no such thing")
	b.says("No lines match")

	testenv.Must(b.t, r.execute("logs", "fleet", "--level", "error", "--filter", "PANIC"))
	testenv.Must(b.t, r.execute("logs", "--raw=false", "--filter", "kind1/twin"))
	inOrder(b.t, r.out.String(), "panic: planted\n\ngoroutine 7", "main.go:42 +0x1\n", "[fleet] ERR Kind1 "+r.fleet.Namespace+"/twin Reconciler error: the Kind1")
	if out := r.out.String(); strings.Contains(out, "all is well") || strings.Contains(out, "Kind0") {
		b.t.Errorf("logs printed what its filter leaves out:\n%s", out)
	}
}

// post asks the server without the page, and returns the status of its answer.
func (r twoOperators) post(route string, query url.Values, withToken bool) int {
	address, token, _ := strings.Cut(r.status().Dashboard, "?token=")
	request, err := http.NewRequestWithContext(r.t.Context(), http.MethodPost, address+"api/"+route+"?"+query.Encode(), strings.NewReader("{}"))
	testenv.Must(r.t, err)
	if withToken {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	testenv.Must(r.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	testenv.Must(r.t, err)
	if withToken {
		testenv.Contains(r.t, string(body), "not a local cluster")
	}
	return response.StatusCode
}

func (r twoOperators) refusesWritesInAClusterThatIsNotLocal(b browser) {
	query := url.Values{"operator": {"fleet"}, "crd": {"kind1s." + r.fleet.Group}, "namespace": {r.fleet.Namespace}, "name": {"twin"}}
	b.visit("objects?" + query.Encode())
	b.shows("read-only", "not a local cluster")
	b.until(`document.querySelectorAll('header button[aria-disabled=true]').length === 3`)
	query.Set("file", "examples/twin.yaml")
	for _, route := range []string{"object/edit", "object/delete", "object/reconcile", "samples/apply"} {
		if without, with := r.post(route, query, false), r.post(route, query, true); without != 401 || with != 422 {
			b.t.Errorf("%s gave %d without the token, and %d with it", route, without, with)
		}
	}
	twin, err := r.fleetKind(1, r.fleet.Namespace).Get(b.t.Context(), "twin", metav1.GetOptions{})
	testenv.Must(b.t, err)
	if len(twin.GetAnnotations()) > 0 {
		b.t.Errorf("it was changed: %v", twin)
	}
}

func (r twoOperators) appliesAndEdits(b browser) {
	b.visit("objects?text=small")
	b.button("Apply a sample")
	b.shows("samples", "config/samples/small.yaml", "Widget small", "config/samples/broken.yaml:", "examples/twin.yaml")
	b.click(`[aria-label="Apply config/samples/small.yaml"]`)
	b.says("Created Widget small.")
	r.widget.AwaitSeen("small", "first:2")
	b.click("tbody a")
	b.says("size: 2", "seen: first:2")
	b.fill(`[aria-label=Version]`, "v2")
	b.shows("second-version", "width: 2")

	edit := func(from, to string) {
		b.until(fmt.Sprintf(`(text => text?.value.includes(%q) && (text.value = text.value.replace(%[1]q, %q)))(document.querySelector('textarea'))`, from, to))
		b.button("Save")
	}
	b.button("Edit")
	edit("width: 2", "wdth: 5")
	b.shows("edit", `unknown field "spec.wdth"`)
	edit("wdth: 5", "width: 500")
	b.says("too large")
	edit("width: 500", "width: 5")
	b.says("Saved Widget")
	r.widget.AwaitSeen("small", "first:5")
	b.until(`[...document.querySelectorAll('.timeline li')].some(li => /write.*status\.seen.*first:2.*first:5/.test(li.textContent))`)
	b.shows("timeline", "Timeline")
}

func (r twoOperators) followsAMissingRight(b browser) {
	const rule = "- {apiGroups: [example.test], resources: [widgets/status], verbs: [patch]}\n"
	granted := r.widget.Read("deploy/operator.yaml")
	size := 5
	// The operator patches a status only when a size changes, and the run may take the edit in before or after one change.
	until := func(text string) {
		testenv.Eventually(b.t, text, func() error {
			size = size%90 + 1
			patch := fmt.Appendf(nil, `{"spec":{"size":%d}}`, size)
			_, err := r.widget.Widgets("v1").Patch(b.t.Context(), "small", types.MergePatchType, patch, metav1.PatchOptions{})
			return cmp.Or(err, b.check(fmt.Sprintf("%s.test(document.querySelector('.finding')?.textContent)", text)))
		})
	}
	remove := func() {
		r.widget.Edit("deploy/operator.yaml", strings.ReplaceAll(rule, "example.test", r.widget.Group), "")
	}
	b.visit("denials")
	b.says("No findings of this kind")
	remove()
	until(`/^Open.*found at \d/`)
	b.shows("missing-right", "widgets/status", "Likely fix")
	r.widget.Write("deploy/operator.yaml", granted)
	until(`/^Fixed.*found at \d.*fixed at \d/`)
	b.button("List the rights never used")
	b.shows("fixed-right", "Rights never used")
	remove()
	until(`/^Open.*first at \d.*back at \d/`)
	r.widget.Write("deploy/operator.yaml", granted)
	until(`/^Fixed/`)
}

func (r twoOperators) followsAChildAndADeletion(b browser) {
	ctx, configMaps := b.t.Context(), r.clients.CoreV1().ConfigMaps(r.widget.Namespace)
	b.visit("objects?text=small")
	b.click("tbody a")
	b.says("It owns nothing")
	small, err := r.widget.Widgets("v1").Get(ctx, "small", metav1.GetOptions{})
	testenv.Must(b.t, err)
	owner := metav1.OwnerReference{APIVersion: small.GetAPIVersion(), Kind: "Widget", Name: "small", UID: small.GetUID()}
	child := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "child", OwnerReferences: []metav1.OwnerReference{owner}}, Data: map[string]string{"k": "v"}}
	_, err = configMaps.Create(ctx, child, metav1.CreateOptions{})
	testenv.Must(b.t, err)
	b.until(`document.querySelector('.tree')?.textContent.includes('child')`)

	b.button("Delete")
	b.shows("delete", "It owns 1 object: ConfigMap child")
	b.click("dialog .danger")
	b.shows("deleted", "It was deleted.", "deletes 2 objects", "1 ConfigMap (child)", "1 Widget (small)", "apphost restore")
	b.until(`!/not found|Finalizers/.test(document.querySelector('.columns > *').innerText)`)
	if _, err := r.widget.Widgets("v1").Get(ctx, "small", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		b.t.Fatalf("after its deletion, reading it gave %v", err)
	}
	saved := r.last(`apphost restore .*?(/\S+\.dashboard\.\S+\.yaml)`)
	testenv.Must(b.t, r.execute("restore", saved))
	b.says("Finalizers", "name: small")
}

// waitsAtStart holds a program up while a file in a folder exists: "building" when it is asked for its flags, and "starting" when it runs.
const waitsAtStart = `package main

import ("os"; "time")

func init() {
	gate := %q + "/building"
	if len(os.Args) > 2 {
		gate = %[1]q + "/starting"
	}
	for _, err := os.Stat(gate); err == nil; _, err = os.Stat(gate) {
		time.Sleep(20 * time.Millisecond)
	}
}`

func (r twoOperators) showsABrokenEdit(b browser) {
	b.visit("events")
	r.widget.Write("broken.go", "package main\n\nvar _ = "+strings.Repeat("aVeryLongName", 10)+"\n\nvar _ int = \"the last error\"\n")
	b.shows("broken", "The last edit of widget is not loaded", "Run is not ready")
	b.until(`/broken\.go:3:9: undefined[^]*broken\.go:5:13.*the last error/.test(banners.innerText) && banners.scrollHeight <= banners.clientHeight`)
	gates := b.t.TempDir()
	building, starting := filepath.Join(gates, "building"), filepath.Join(gates, "starting")
	testenv.Must(b.t, os.WriteFile(building, nil, 0o644))
	testenv.Must(b.t, os.WriteFile(starting, nil, 0o644))
	r.widget.Write("broken.go", fmt.Sprintf(waitsAtStart, gates))
	b.shows("rebuilding", "Rebuilding widget…")
	testenv.Must(b.t, os.Remove(building))
	b.says("Starting widget…")
	testenv.Must(b.t, os.Remove(starting))
	b.until(`banners.textContent === ''`)
}

func (r twoOperators) showsWhatDoesNotRun(b browser) {
	b.visit("resources")
	b.says("3 of 4")
	frozen, _ := r.status().Find("widget")
	testenv.Must(b.t, syscall.Kill(frozen.PID, syscall.SIGSTOP))
	b.shows("frozen", "widget is unhealthy", "2 of 4", "Run is not ready")
	testenv.Must(b.t, syscall.Kill(frozen.PID, syscall.SIGCONT))
	b.says("3 of 4")
	b.click(`[aria-label="Stop widget"]`)
	b.says("Run is partly stopped")
	b.click(`[aria-label="Stop fleet"]`)
	b.press("3")
	b.shows("all-stopped", "Nothing is running", "fleet is stopped", "widget is stopped")
}
