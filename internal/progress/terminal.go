package progress

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
)

const (
	// stallTime is how long anything waits for output that nobody reads.
	stallTime    = time.Second
	spinInterval = 100 * time.Millisecond
)

// terminal is the view of a journal on a command's standard error. A goroutine of its own
// writes, so that a reader that stalls, such as a pager, holds up no process and no teardown.
type terminal struct {
	journal *event.Journal
	out     io.Writer
	// writing guards screen, and is held during a write and during a prompt.
	writing chan struct{}
	screen  *screen

	mu sync.Mutex
	// shown is the last event that was written, and advanced is closed when that changes.
	shown    int
	advanced chan struct{}
	// pumping says that the goroutine runs. It ends when all is shown and the screen is not busy.
	pumping bool
	// stalled is set when a wait has timed out. Nobody waits again until the reader has caught up.
	stalled bool
}

func newTerminal(journal *event.Journal, out io.Writer) *terminal {
	return &terminal{journal: journal, out: out, screen: newScreen(out), writing: make(chan struct{}, 1), advanced: make(chan struct{})}
}

// show has all events written, and waits for those up to seq.
func (t *terminal) show(seq int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.pumping {
		t.pumping = true
		go t.pump(t.shown)
	}
	if t.shown >= seq {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), stallTime)
	defer cancel()
	for t.shown < seq && !t.stalled {
		if !t.awaitAdvance(ctx) {
			t.stalled = t.shown < seq
		}
	}
}

// awaitAdvance needs t.mu, and lets go of it meanwhile. It reports false if ctx ended first.
func (t *terminal) awaitAdvance(ctx context.Context) bool {
	advanced := t.advanced
	t.mu.Unlock()
	defer t.mu.Lock()
	select {
	case <-advanced:
		return true
	case <-ctx.Done():
		return false
	}
}

func (t *terminal) flush(ctx context.Context) {
	ctx, cancel := withGrace(ctx)
	defer cancel()
	t.mu.Lock()
	defer t.mu.Unlock()
	for {
		left, _ := t.journal.Since(t.shown)
		if len(left) == 0 || !t.awaitAdvance(ctx) {
			return
		}
	}
}

func (t *terminal) pump(shown int) {
	for {
		events, added := t.journal.Since(shown)
		busy := t.write(events, shown)
		if len(events) > 0 {
			shown = events[len(events)-1].Seq
		}
		if !t.advance(shown, busy) {
			return
		}
		select {
		case <-added:
		case <-time.After(spinInterval):
		}
	}
}

func (t *terminal) write(events []event.Event, after int) (busy bool) {
	t.writing <- struct{}{}
	defer func() { <-t.writing }()
	text := t.screen.render(events, after)
	if text != "" {
		// A closed terminal must not stop the teardown that reports to it.
		_, _ = io.WriteString(t.out, text)
	}
	return t.screen.busy()
}

// advance records how far the output has come, and reports whether the pump has more to do.
func (t *terminal) advance(shown int, busy bool) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.shown = shown
	close(t.advanced)
	t.advanced = make(chan struct{})
	left, _ := t.journal.Since(shown)
	t.stalled = t.stalled && len(left) > 0
	t.pumping = busy || len(left) > 0
	return t.pumping
}

func (t *terminal) showLogs(options LogOptions) {
	t.writing <- struct{}{}
	defer func() { <-t.writing }()
	t.screen.logs.options, t.screen.emphasis = options, bold
}

func (t *terminal) hide(matches func(event.Event) bool) {
	// An event that came before the call is shown by the old rule.
	ctx, cancel := context.WithTimeout(context.Background(), stallTime)
	defer cancel()
	t.flush(ctx)
	t.screen.hidden.Store(&matches)
}

func (t *terminal) pause() (resume func()) {
	select {
	case t.writing <- struct{}{}:
	case <-time.After(stallTime):
		return func() {}
	}
	if erase := t.screen.erase(); erase != "" {
		_, _ = io.WriteString(t.out, erase)
	}
	return func() { <-t.writing }
}
