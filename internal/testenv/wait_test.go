package testenv

import (
	"fmt"
	"runtime"
	"sync"
	"testing"
)

// recorder keeps a failure from the real test.
type recorder struct {
	testing.TB
	failure string
}

func (r *recorder) Fatalf(format string, args ...any) {
	r.failure = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func TestAWaitFailsOnceItsProgramHasEnded(t *testing.T) {
	var output Output
	ended := make(chan struct{})
	WhileRunning(t, "the run", ended)
	fmt.Fprint(&output, "last words")
	close(ended)
	output.Await(t, "last words")

	r := &recorder{TB: t}
	var waiter sync.WaitGroup
	waiter.Go(func() { output.Await(r, "Ready.") })
	waiter.Wait()
	Contains(t, r.failure, "the run ended", "last words")
}
