package logs

import (
	"fmt"
	"strings"
	"testing"
)

func TestAPanicIsAnError(t *testing.T) {
	for text, want := range map[string]string{
		"panic: no [recovered, repanicked]":                                           "no",
		"fatal error: concurrent map writes":                                          "concurrent map writes",
		"t\tERROR\tObserved a panic\t{\"panic\": \"no\", \"stacktrace\": \"...\"}":    "no",
		"t\tINFO\tObserved a panic in reconciler: no\t{}":                             "no",
		`E0102 03:04:05.000006 12 runtime.go:7] Observed a panic: no`:                 "no",
		`E0102 03:04:05.000006 12 p.go:7] "Observed a panic" panic="no" stacktrace=<`: "no",
		"2026/01/02 03:04:05 http: panic serving 127.0.0.1:4: no":                     "no",
		"t\tINFO\tthere is no panic: all is well":                                     "",
	} {
		entry := Parse(text)
		if got, ok := entry.Panic(); got != want || ok != (entry.Level == "error") {
			t.Errorf("%q gave %q at level %q", text, got, entry.Level)
		}
	}
}

func TestFrames(t *testing.T) {
	const stack = `[signal SIGSEGV: segmentation violation code=0x1 addr=0x0 pc=0x1]

goroutine 7 [running]:
panic({0x1, 0x2})
	runtime/panic.go:860 +0x13a
example.test/op/internal.(*Reconciler[...]).Reconcile.func1(0xc0, {0x1, 0x2})
	/my code/internal/r.go:41 +0x1d
main.main
	main.go:9
created by main.start in goroutine 1
	main.go:3 +0x1

goroutine 8 [select]:
main.other()
	main.go:20`
	want := "[{panic runtime/panic.go 860} {example.test/op/internal.(*Reconciler[...]).Reconcile.func1 /my code/internal/r.go 41} " +
		"{main.main main.go 9} {main.start main.go 3}]"
	if got := fmt.Sprint(Frames(stack)); got != want {
		t.Errorf("got %s", got)
	}
	for line := range strings.SplitSeq(stack, "\n") {
		if !InStack(line) {
			t.Errorf("%q is not taken for part of a stack", line)
		}
	}
	if InStack("it began. All is well") || InStack("t\tINFO\tmain.go:9") {
		t.Error("a message is taken for part of a stack")
	}
}

func TestReconcileError(t *testing.T) {
	const object = `"controller":"c","namespace":"n","name":"a","reconcileID":"1","error":"no"}`
	for text, want := range map[string]string{
		`{"level":"error","msg":"Reconciler error",` + object:                                    "no",
		`{"level":"error","msg":"could not sync, so going on",` + object:                         "",
		`E0102 03:04:05.000006 12 c.go:7] "Error syncing" err="no" objectReference={"name":"a"}`: "no",
	} {
		if got, _ := Parse(text).ReconcileError(); got != want {
			t.Errorf("%q gave %q", text, got)
		}
	}
}
