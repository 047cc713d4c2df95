package testenv

import (
	"strings"
	"sync"
	"testing"
	"time"
)

// Eventually calls check until it returns nil. It fails the test with the last error after a time
// that even a busy machine does not need, or at once if something named to WhileRunning has ended.
func Eventually(t testing.TB, what string, check func() error) {
	t.Helper()
	deadline := time.Now().Add(3 * time.Minute)
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		// This comes first, so that check sees all that was done before the end.
		ended := endedProgram(t)
		err := check()
		switch {
		case err == nil:
			return
		case ended != "":
			t.Fatalf("%s ended while the test waited for %s: %v", ended, what, err)
		case time.Now().After(deadline):
			t.Fatalf("gave up waiting for %s: %v", what, err)
		}
		time.Sleep(pause)
	}
}

// program is something that a test expects to be running.
type program struct {
	test, name string
	ended      <-chan struct{}
}

// programs has a *program for each key.
var programs sync.Map

// WhileRunning makes the waits of a test, and of its subtests, fail at once when ended is closed.
// Call release when the end is expected.
func WhileRunning(t testing.TB, name string, ended <-chan struct{}) (release func()) {
	p := &program{test: t.Name(), name: name, ended: ended}
	programs.Store(p, nil)
	release = func() { programs.Delete(p) }
	t.Cleanup(release)
	return release
}

func endedProgram(t testing.TB) string {
	for key := range programs.Range {
		p := key.(*program)
		select {
		case <-p.ended:
			if strings.HasPrefix(t.Name()+"/", p.test+"/") {
				return p.name
			}
		default:
		}
	}
	return ""
}
