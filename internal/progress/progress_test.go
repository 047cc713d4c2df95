package progress

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
)

// pipe blocks every write until it is opened.
type pipe struct {
	opened chan struct{}
	mu     sync.Mutex
	text   strings.Builder
}

func newPipe(open bool) *pipe {
	p := &pipe{opened: make(chan struct{})}
	if open {
		close(p.opened)
	}
	return p
}

func (p *pipe) Write(data []byte) (int, error) {
	<-p.opened
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.text.Write(data)
}

func (p *pipe) String() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.text.String()
}

func TestPlainLinesKeepTheirPrefixes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := newPipe(true)
		r := New(out)
		db := r.Resource("container", "postgres")
		r.Conceal("postgres")
		step := db.Step("Starting")
		fmt.Fprintln(db.Output(), "password postgres")
		time.Sleep(plainDetailInterval)
		step.Detail("half")
		_ = step.Done(nil)
		_ = r.Step("Pulling").Done(errors.New("no"))
		db.WarnOnce("mind", "mind")
		db.Emit(event.Event{Type: event.TypeState, Status: &event.Resource{}})
		db.Emit(event.Event{Type: event.TypeObject, Object: &event.Object{Action: event.Created, Name: "a.b", Policy: "ephemeral"}})
		db.Emit(event.Event{Type: event.TypeObject, Object: &event.Object{Action: event.Kept, Name: "CRD a.b"}, Text: "it is in use"})
		r.Infof("Ready.")
		const want = `... Starting postgres
[postgres] password [redacted]
... Starting postgres: half
ok  Starting postgres (15.0s)
... Pulling
x   Pulling
warning: resource "postgres": mind
CRD a.b: created (ephemeral)
Kept CRD a.b: it is in use
Ready.
`
		if got := out.String(); got != want {
			t.Errorf("got:\n%s", got)
		}
	})
}

func TestAStalledReaderHoldsNothingUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out, began := newPipe(false), time.Now()
		r := New(out)
		r.Infof("first")
		output := r.Resource(event.KindOperator, "op").Output()
		for i := range 25_000 {
			fmt.Fprintln(output, i)
		}
		r.Warnf("last")
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		r.Flush(ctx)
		if _, err := fmt.Fprint(Interruptible(ctx, out), "result\n"); !errors.Is(err, context.Canceled) {
			t.Errorf("the write gave %v", err)
		}
		// The clock is synctest's, so this counts waits and not the machine's speed.
		if waited := time.Since(began); waited != 3*stallTime {
			t.Errorf("waited %s", waited)
		}

		close(out.opened)
		r.Flush(t.Context())
		for _, want := range []string{"first\n", "warning: 5000 lines are not shown", "[op] 24999\nwarning: last\n"} {
			if !strings.Contains(out.String(), want) {
				t.Errorf("%q is missing once the reader is back", want)
			}
		}
	})
}

func TestAFloodLosesNoLineWhileItIsRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := newPipe(true)
		r := New(out)
		output := r.Resource(event.KindOperator, "op").Output()
		fmt.Fprint(output, strings.Repeat("line\n", 50_000))
		r.Flush(t.Context())
		if out.String() != strings.Repeat("[op] line\n", 50_000) {
			t.Errorf("%d lines were shown", strings.Count(out.String(), "\n"))
		}
	})
}
