// Package progress is how a command tells the user what is happening. A Reporter
// adds events to a journal, and shows that journal on the terminal.
package progress

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/operatorhost/operatorhost/internal/event"
)

// Reporter is safe for concurrent use. A nil Reporter is silent.
type Reporter struct {
	journal  *event.Journal
	terminal *terminal
	steps    atomic.Int64
}

// New reports to out: with a spinner on a terminal, and in plain lines elsewhere.
func New(out io.Writer) *Reporter {
	journal := event.NewJournal()
	return &Reporter{journal: journal, terminal: newTerminal(journal, out)}
}

// ShowLogs says which of the processes' output is shown, and how. Call it before any has come. The journal keeps it all.
func (r *Reporter) ShowLogs(options LogOptions) { r.terminal.showLogs(options) }

// Hide keeps the events that match off the terminal, from now on. The journal keeps them all. Call it between steps.
func (r *Reporter) Hide(matches func(event.Event) bool) { r.terminal.hide(matches) }

// Journal returns the record of all that was reported.
func (r *Reporter) Journal() *event.Journal { return r.journal }

// logBacklog is how many events a process's output may be ahead of the terminal before the process is slowed down.
const logBacklog = 1000

// Emit records an event. It returns once the event is shown, unless nothing reads the output.
func (r *Reporter) Emit(e event.Event) {
	if r == nil {
		return
	}
	seq := r.journal.Add(e)
	switch e.Type {
	case event.TypeLog:
		r.terminal.show(seq - logBacklog)
	case event.TypeState:
		// The terminal prints nothing for a state, so there is nothing to wait for.
		r.terminal.show(0)
	default:
		r.terminal.show(seq)
	}
}

// Infof reports a message.
func (r *Reporter) Infof(format string, args ...any) {
	r.Emit(event.Event{Type: event.TypeInfo, Text: fmt.Sprintf(format, args...)})
}

// Warnf reports something that the user may need to act on.
func (r *Reporter) Warnf(format string, args ...any) {
	r.Emit(event.Event{Type: event.TypeWarning, Text: fmt.Sprintf(format, args...)})
}

// Pause keeps the screen clear for a prompt, until the returned function is called.
func (r *Reporter) Pause() (resume func()) {
	if r == nil {
		return func() {}
	}
	return r.terminal.pause()
}

// Flush waits until all is shown. Once ctx has ended, it waits only briefly for a reader that has stalled.
func (r *Reporter) Flush(ctx context.Context) { r.terminal.flush(ctx) }

// Conceal keeps a value out of all that is reported from now on.
func (r *Reporter) Conceal(secret string) {
	if r != nil {
		r.journal.Secrets.Add(secret)
	}
}

// Keep leaves a text of our own, such as a command for the user to paste, whole even if a secret is a part of it.
func (r *Reporter) Keep(text string) {
	if r != nil {
		r.journal.Secrets.Keep(text)
	}
}

// Redact masks every concealed value in text that is printed some other way.
func (r *Reporter) Redact(text string) string {
	if r == nil {
		return text
	}
	return r.journal.Secrets.Mask(text)
}

// RedactError is Redact for an error's text. The result still unwraps to err.
func (r *Reporter) RedactError(err error) error {
	if r == nil {
		return err
	}
	return r.journal.Secrets.MaskError(err)
}
