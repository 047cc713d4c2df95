package progress

import (
	"context"
	"io"
	"sync"
	"time"
)

// LogWriter shows the output of processes for a command that shows nothing else. It holds back no flood.
type LogWriter struct {
	mu   sync.Mutex
	out  io.Writer
	view logView
	// idle shows the counts of repeats when no more lines come.
	idle *time.Timer
}

// NewLogWriter returns a writer that gives up on a stalled reader soon after ctx ends. Close it to show the last counts.
func NewLogWriter(ctx context.Context, out io.Writer, options LogOptions) *LogWriter {
	w := &LogWriter{out: Interruptible(ctx, out), view: logView{display: displayOf(out), options: options}}
	w.idle = time.AfterFunc(firstWindow, func() { _ = w.flush() })
	return w
}

// Add shows a line that was written at some time.
func (w *LogWriter) Add(source, text string, at time.Time) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.idle.Reset(firstWindow)
	return w.write(w.view.add(source, text, at))
}

// Close shows the counts that are left.
func (w *LogWriter) Close() error {
	w.idle.Stop()
	return w.flush()
}

func (w *LogWriter) flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.write(w.view.flush())
}

func (w *LogWriter) write(text string) error {
	if text == "" {
		return nil
	}
	_, err := io.WriteString(w.out, text)
	return err
}
