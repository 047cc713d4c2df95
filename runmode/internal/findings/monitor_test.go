package findings

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/runmode/internal/activity"
	"github.com/operatorhost/operatorhost/runmode/internal/apiproxy"
	"github.com/operatorhost/operatorhost/runmode/internal/rights"
)

// fixture is a monitor whose time passes only when it is told to.
type fixture struct {
	*Monitor
	time time.Time
}

func newFixture() *fixture {
	f := &fixture{time: time.Unix(1e9, 0)}
	f.Monitor = New("op", false, activity.NewHistory(), progress.New(io.Discard).Resource(event.KindOperator, "op"))
	f.now = func() time.Time { return f.time }
	f.Starting("first", "example.test/op")
	return f
}

func (f *fixture) pass(d time.Duration) {
	for ; d > 0; d -= tickInterval {
		f.time = f.time.Add(min(d, tickInterval))
		f.tick(true)
	}
}

var numbered = regexp.MustCompile(`Widget \d+`)

// story is each raising of a finding as +summary, and each clearing as a dash.
func (f *fixture) story() string {
	var parts []string
	for _, e := range f.journal.Own() {
		if e.Type == event.TypeFinding {
			parts = append(parts, "+"+numbered.ReplaceAllString(e.Finding.Summary, "Widget N"))
		} else {
			parts = append(parts, "-")
		}
	}
	return strings.Join(parts, " ")
}

type scenario struct {
	play func(*fixture)
	want string
}

func playAll(t *testing.T, scenarios map[string]scenario) {
	for name, s := range scenarios {
		f := newFixture()
		s.play(f)
		if got := f.story(); got != s.want {
			t.Errorf("%s: got %q, want %q", name, got, s.want)
		}
	}
}

func widget(name string) event.ObjectRef { return event.ObjectRef{Kind: "Widget", Name: name} }

// write takes 10 ms.
func (f *fixture) write(name string) {
	step := &activity.Step{Start: f.time, Verb: "patch", Code: 200, Changed: true, Object: widget(name), Owner: widget(name)}
	f.pass(10 * time.Millisecond)
	step.End = f.time
	f.Called(activity.Call{Write: step})
}

// rounds has the operator write to some objects and rest, again and again.
func rounds(count, objects int, rest time.Duration, then ...func(*fixture)) func(*fixture) {
	return func(f *fixture) {
		for range count {
			for i := range objects {
				f.write(fmt.Sprint(i))
			}
			for _, do := range then {
				do(f)
			}
			f.pass(rest)
		}
	}
}

// spaced has the operator write to objects in turn, and wait after each for the time that is given for it.
func spaced(count int, milliseconds ...int) func(*fixture) {
	return func(f *fixture) {
		for range count {
			for i, wait := range milliseconds {
				f.write(fmt.Sprint(i))
				f.pass(time.Duration(wait) * time.Millisecond)
			}
		}
	}
}

func inTurn(plays ...func(*fixture)) func(*fixture) {
	return func(f *fixture) {
		for _, play := range plays {
			play(f)
		}
	}
}

func pass(d time.Duration) func(*fixture) { return func(f *fixture) { f.pass(d) } }

func start(program string) func(*fixture) {
	return func(f *fixture) { f.Starting(program, "example.test/op") }
}

func TestHotLoops(t *testing.T) {
	const loop = "+hot loop on Widget N: it is written again and again"
	edit := func(f *fixture) { f.Edited(&activity.Step{Object: widget("0"), Owner: widget("0")}) }
	playAll(t, map[string]scenario{
		"one object":                 {rounds(1000, 1, 0), loop},
		"at client-go's rate limit":  {rounds(100, 1, 190*time.Millisecond), loop},
		"several at that limit":      {spaced(20, 190, 195, 185, 190, 200, 180), loop},
		"timers that are spread out": {spaced(200, 20, 310, 90, 180, 40, 300), ""},
		"a timer and a rate limit":   {spaced(200, 190, 190, 190, 190, 190, 2000), ""},
		"many objects":               {rounds(100, 200, 0), loop},
		"across a restart":           {inTurn(rounds(1000, 1, 0), start("second"), rounds(1000, 1, 0)), loop},
		"it stops and returns":       {inTurn(rounds(1000, 1, 0), pass(grace), rounds(1000, 1, 0)), loop + " - " + loop},
		"a fast timer":               {rounds(1000, 1, 300*time.Millisecond), ""},
		"timers on many objects":     {rounds(200, 50, time.Second), ""},
		"a timer with many writes":   {rounds(100, 0, time.Second, rounds(20, 1, 0)), ""},
		"a busy start":               {rounds(5, 2000, 0), ""},
		"a short burst":              {rounds(300, 1, 0), ""},
		"answers to edits":           {rounds(2000, 1, 0, edit), ""},
	})
}

// failing has a reconcile fail with the default back-off.
func failing(times int, text string, names ...string) func(*fixture) {
	return func(f *fixture) {
		for i := range times {
			f.pass(baseBackoff << i / 2)
			for _, name := range names {
				f.Printed(fmt.Sprintf(`{"level":"error","msg":"Reconciler error","controller":"c","controllerKind":"Widget","name":%q,"error":%q}`,
					name, strings.ReplaceAll(text, "NAME", name)))
			}
		}
	}
}

func TestFailingReconciles(t *testing.T) {
	const fails = "+the reconcile of Widget a keeps failing"
	long := failing(16, "no NAME-config", "a")
	write := func(f *fixture) { f.write("a") }
	stopped := func(f *fixture) {
		f.time = f.time.Add(time.Hour)
		f.tick(false)
	}
	playAll(t, map[string]scenario{
		"through long back-offs":   {inTurn(long, pass(160*time.Second)), fails},
		"one cause, two objects":   {failing(13, "no NAME-config", "a", "b"), fails},
		"no retry fails":           {inTurn(long, pass(10*time.Minute)), fails + " -"},
		"it gets further":          {inTurn(long, write, pass(2*grace)), fails + " -"},
		"it writes and fails":      {inTurn(long, write, failing(1, "no NAME-config", "a"), pass(2*grace)), fails},
		"a new program is right":   {inTurn(long, start("second"), pass(2*grace)), fails + " -"},
		"a new program fails too":  {inTurn(long, start("second"), long), fails},
		"the operator is stopped":  {inTurn(long, stopped), fails},
		"another error":            {inTurn(long, failing(2, "worse", "a")), fails + " - " + fails},
		"a short wait":             {inTurn(failing(11, "not yet", "a"), pass(time.Minute)), ""},
		"now and then":             {rounds(20, 0, time.Minute, failing(3, "not yet", "a")), ""},
		"conflicts":                {failing(16, "the object has been modified; please try again", "a"), ""},
		"the cluster is not there": {failing(16, apiproxy.NoAnswer+"127.0.0.1:1", "a"), ""},
	})
}

func prints(text string) func(*fixture) {
	return func(f *fixture) {
		for line := range strings.SplitSeq(text, "\n") {
			f.Printed(line)
		}
		f.pass(stackWait)
	}
}

func TestCrashes(t *testing.T) {
	const stack = `goroutine 7 [running]:
example.test/op/internal.handle()
	example.test/op/internal/recover.go:3 +0x1
panic({0x1, 0x2})
	runtime/panic.go:860 +0x13a
k8s.io/apimachinery/pkg/api/resource.MustParse(...)
	k8s.io/apimachinery@v0.37.2/pkg/api/resource/quantity.go:140
example.test/op/internal.(*R).Reconcile(0x1)
	example.test/op/internal/r.go:41 +0x1d`
	const found = "+a panic at internal/r.go:41"
	fatal := prints("panic: two\nlines [recovered]\n\n" + stack)
	exit := func(f *fixture) { f.Exited(errors.New("exit status 2"), nil) }
	older := "t\tINFO\tObserved a panic in reconciler: no\t" + `{"controller":"c","controllerKind":"Widget","name":"a"}` + "\npanic: no [recovered]\n\n"
	playAll(t, map[string]scenario{
		"it ends the process":         {inTurn(fatal, exit, start("first"), fatal, exit, start("first"), pass(time.Hour)), found},
		"it is mended":                {inTurn(fatal, exit, start("second"), pass(grace)), found + " -"},
		"it is not":                   {inTurn(fatal, exit, start("second"), fatal, pass(time.Hour)), found},
		"an older controller-runtime": {prints(older + stack), found + " while reconciling Widget a"},
		"klog":                        {prints(`E0102 03:04:05.000006 1 p.go:7] "Observed a panic" panic="no" stacktrace=<` + "\n" + stack + "\n >"), found},
		"a handler":                   {prints("2026/01/02 03:04:05 http: panic serving 127.0.0.1:4: no\n" + stack), found},
		"an exit":                     {inTurn(exit, start("first"), pass(exitGrace)), "+its process ended with exit status 2 -"},
		"only the word":               {prints("panic: is a word\nfatal error: so is this"), ""},
		"an error's stack":            {prints("t\tERROR\tno\n" + stack), ""},
	})
}

func TestMissingKinds(t *testing.T) {
	const cause = `"error":"no matches for kind \"Gadget\" in version \"other.test/v1\""}`
	complains := prints(`{"level":"error","msg":"` + noKindMessage + `","kind":"Gadget.other.test",` + cause)
	console := prints("t\tERROR\tcontroller-runtime.source.Kind\t" + noKindMessage + "\t{" + cause)
	handled := prints(`{"level":"error","msg":"Gadgets are optional",` + cause)
	retry := pass(10 * time.Second)
	const found = "+it watches Gadget of other.test/v1, which the cluster does not serve"
	playAll(t, map[string]scenario{
		"it stays missing":         {inTurn(complains, retry, complains, retry, complains, retry), found},
		"in the console's format":  {inTurn(console, retry, console), found},
		"also after a reload":      {inTurn(complains, retry, complains, start("second"), complains, retry, complains, retry), found},
		"it is installed":          {inTurn(complains, retry, complains, pass(kindRetry)), found + " -"},
		"the operator installs it": {inTurn(complains, complains, pass(time.Hour), start("second"), complains, pass(time.Hour)), ""},
		"it does without":          {inTurn(handled, retry, handled), ""},
	})
}

func TestMissingRights(t *testing.T) {
	grant := func(namespace, resource string, verbs ...string) rights.Grant {
		g := rights.Grant{RoleBinding: &rbacv1.RoleBinding{}, Rules: []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{resource}, Verbs: verbs}}}
		g.Namespace = namespace
		return g
	}
	base := rights.Grants{grant("", "widgets", "watch"), grant("home", "widgets", "watch"), grant("home", "events", "create"), grant("", "pods", "patch")}
	roles := func(more ...rights.Grant) func(*fixture) {
		return func(f *fixture) { f.Installed(slices.Concat(base, more), "home", "") }
	}
	ask := func(verb, resource, namespace string, code int, about event.ObjectRef) func(*fixture) {
		return func(f *fixture) {
			req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil)
			info := request.RequestInfo{IsResourceRequest: resource != "", Path: "/version", Verb: verb, Resource: resource, Namespace: namespace}
			f.Called(activity.Call{Request: &apiproxy.Request{RequestInfo: info, HTTP: req}, Code: code, For: about})
		}
	}
	var none event.ObjectRef
	atHome := event.ObjectRef{Kind: "Widget", Namespace: "home", Name: "a"}
	list, report := ask("list", "secrets", "", 200, none), ask("create", "events", "home", 201, atHome)
	watchIn := func(namespace string) func(*fixture) { return ask("watch", "widgets", namespace, 200, widget("")) }
	const may = "+the service account may not "
	playAll(t, map[string]scenario{
		"a rule goes and comes":  {inTurn(roles(), list, list, roles(grant("", "*", "list")), list, roles(), list), may + "list secrets - " + may + "list secrets"},
		"the read is removed":    {inTurn(roles(), list, start("second"), pass(grace)), may + "list secrets -"},
		"an apply that creates":  {inTurn(roles(), ask("patch", "pods", "", 201, none), start("second"), pass(time.Hour)), may + "create pods"},
		"only at home":           {inTurn(roles(), watchIn(""), report, roles(grant("", "events", "create"))), may + "create events outside its own namespace -"},
		"it watches only home":   {inTurn(roles(), watchIn("home"), report), ""},
		"for no custom resource": {inTurn(roles(), watchIn(""), ask("create", "events", "home", 201, none)), ""},
		"what everybody may":     {inTurn(roles(), ask("get", "", "", 200, none)), ""},
		"a look at the headers":  {inTurn(roles(), ask("head", "", "", 200, none)), ""},
		"no roles":               {list, ""},
	})
}
