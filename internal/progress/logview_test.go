package progress

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/logs"
)

const (
	reconcile = `"controller": "w", "controllerGroup": "a.test", "controllerKind": "Widget", "Widget": {"name":"a","namespace":"n"}, ` +
		`"namespace": "n", "name": "a", "reconcileID": "ID"`
	library = "sigs.k8s.io/controller-runtime/pkg/internal/controller.(*Controller[...]).Reconcile\n" +
		"\t/go/pkg/mod/sigs.k8s.io/controller-runtime@v0.22.0/pkg/internal/controller/controller.go:216\n"
	own    = "op/internal/controller.(*R).Reconcile\n\t/src/op/internal/controller/r.go:41\n"
	stored = "t\tINFO\tStored\t{" + reconcile + `, "name": "child", "why": "it was new"}` + "\n"
	failed = "t\tERROR\tReconciler error\t{" + reconcile + `, "error": "no\nway"}` + "\n" + own + library
)

var clock = regexp.MustCompile(`(?m)^\d\d:\d\d:\d\d `)

// shown returns what a run prints, without the times.
func shown(t *testing.T, options LogOptions, run func(op *Resource, write func(string))) (text string) {
	synctest.Test(t, func(*testing.T) {
		out := newPipe(true)
		r := New(out)
		r.ShowLogs(options)
		op := r.Resource(event.KindOperator, "op")
		output, id := op.Output(), 0
		run(op, func(lines string) {
			id++
			fmt.Fprint(output, strings.ReplaceAll(lines, `"ID"`, fmt.Sprint(id)))
		})
		time.Sleep(time.Minute)
		text = clock.ReplaceAllString(out.String(), "")
	})
	return text
}

func TestLogsAreShown(t *testing.T) {
	const at = stackIndent + "at controller.(*R).Reconcile (internal/controller/r.go:41)\n"
	const failure = "[op] ERR Widget n/a Reconciler error: no way"
	short := LogOptions{Style: Short}
	for name, c := range map[string]struct {
		options     LogOptions
		lines, want string
	}{
		"the object first":     {short, stored, `[op] INF Widget n/a Stored name=child why="it was new"` + "\n"},
		"a stack folded":       {short, failed, failure + "\n" + at},
		"a level":              {LogOptions{Style: Short, Filter: logs.Filter{Level: "warn"}}, stored + failed + "plain\n", failure + "\n" + at},
		"raw, off a terminal":  {LogOptions{}, "\x1b[2Ja\n\nb\n", "[op] \x1b[2Ja\n[op] \n[op] b\n"},
		"raw, with its stack":  {LogOptions{Filter: logs.Filter{Text: "NO"}}, "panic: no\n" + own + "yes\n", prefixed("panic: no\n" + own)},
		"escape sequences":     {short, "\x1b[31mred\x1b[0m \x1b]0;title\a\r\u009b2J!\n", `[op] red \x1b]0;title\a\r\u009b2J!` + "\n"},
		"escapes inside JSON":  {short, `{"level":"info","msg":"\u001b[2J","k":"\u0007"}` + "\n", `[op] INF \x1b[2J k=\a` + "\n"},
		"a value of two lines": {short, "E0102 03:04:05.000006 1 c.go:7] \"no\" err=<\n\tfirst\n\tthe second\n >\n", "[op] ERR no err=<\n" + following([]string{"first", "the second"})},
		"a recovered panic": {
			short, "t\tERROR\tObserved a panic\t{" + reconcile + fmt.Sprintf(`, "panic": "no", "stacktrace": %q}`, "goroutine 1 [running]:\n"+library+own) + "\n" + own,
			"[op] ERR Widget n/a Observed a panic: no\n" + at,
		},
		"a crash": {
			short, "panic: no\n\ngoroutine 1 [running]:\nnet/http.serve()\n\t/go/src/net/http/s.go:1\n" + own + "\ngoroutine 2 [select]:\nmain.other()\n\tmain.go:1\n",
			"[op] ERR panic: no\n" + at,
		},
		"a long error keeps its cause": {
			short, "level=error msg=start" + strings.Repeat("x", 5000) + "cause\n",
			"[op] ERR start" + strings.Repeat("x", 114) + "…" + strings.Repeat("x", 115) + "cause\n",
		},
	} {
		if got := shown(t, c.options, func(_ *Resource, write func(string)) { write(c.lines) }); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, c.want)
		}
	}
}

func prefixed(lines string) string {
	return regexp.MustCompile(`(?m)^(.)`).ReplaceAllString(lines, "[op] $1")
}

func TestRepeatsAreCountedThoughTheyAlternate(t *testing.T) {
	got := shown(t, LogOptions{Style: Short}, func(op *Resource, write func(string)) {
		for range 50 {
			write(stored)
			time.Sleep(time.Millisecond)
			write(failed)
			time.Sleep(time.Millisecond)
		}
		op.Infof("Restarting")
		write(stored + stored + stored)
	})
	want := `^.*Stored.*\n.*no way\n +at .*\n.*Stored.* \(×49\)\n.*no way \(×49\)\nRestarting\n.*Stored.*"\n.*Stored.* \(×2\)\n$`
	if !regexp.MustCompile(want).MatchString(got) {
		t.Errorf("got\n%s", got)
	}
}

func TestAFloodHidesNeitherAnErrorNorAFailedEdit(t *testing.T) {
	got := shown(t, LogOptions{Style: Short}, func(op *Resource, write func(string)) {
		op.Emit(event.Event{Type: event.TypeState, Status: &event.Resource{Name: "op", State: event.EditFailed}})
		for i := range 5000 {
			write(fmt.Sprintf("level=info msg=line n=%d\n", i))
		}
		write(failed)
	})
	for _, want := range []string{"no way\n", `4900 more lines: see "apphost logs op"`, "still: op is edit-failed"} {
		if !strings.Contains(got, want) || strings.Count(got, "\n") > 110 {
			t.Fatalf("%q is missing, or there are too many lines:\n%s", want, got)
		}
	}
}

func TestARawLineKeepsOnlyItsColoursOnATerminal(t *testing.T) {
	got := display{tty: os.Stdout, color: true}.asWritten("\x1b[31mred\x1b[2J")
	if want := "\x1b[31mred" + `\x1b[2J` + "\x1b[0m"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestTheLastLinesOfACrashAreShortened(t *testing.T) {
	got := shown(t, LogOptions{Style: Short}, func(op *Resource, _ func(string)) {
		op.Warnf("it stopped%s\nIt starts again.", Tail(strings.Split(library+"level=info msg=fine\npanic: no\n\ngoroutine 1 [running]:\n"+own+"last words", "\n")))
	})
	const want = `warning: it stopped; its last lines:
    panic: no
      at controller.(*R).Reconcile (internal/controller/r.go:41)
    last words
It starts again.
`
	if got != want {
		t.Errorf("got\n%s", got)
	}
}
