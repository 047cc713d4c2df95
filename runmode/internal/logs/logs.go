// Package logs keeps the recent output of processes in bounded memory.
package logs

import (
	"bytes"
	"sync"

	"github.com/operatorhost/operatorhost/internal/control"
)

const (
	// maxLine splits output that never ends its line.
	maxLine = 64 << 10
	// maxBytes and maxLines bound what a Buffer keeps.
	maxBytes = 8 << 20
	maxLines = 20_000
)

// Line is one line of a process's output.
type Line = control.Line

// Buffer holds the newest lines of all processes, numbered from 0. Its zero value is ready for use.
type Buffer struct {
	mu      sync.Mutex
	lines   []Line
	first   int // the number of lines[0]
	size    int
	changed chan struct{}
}

// Add appends a line. It never waits for a reader.
func (b *Buffer) Add(line Line) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lines = append(b.lines, line)
	for b.size += len(line.Text); b.size > maxBytes || len(b.lines) > maxLines; b.first++ {
		b.size -= len(b.lines[0].Text)
		b.lines[0] = Line{}
		b.lines = b.lines[1:]
	}
	if b.changed != nil {
		close(b.changed)
		b.changed = nil
	}
}

// Since returns the lines that are still kept from number from on, the number
// of the next, and a channel that is closed when that one comes.
func (b *Buffer) Since(from int) (lines []Line, next int, changed <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.changed == nil {
		b.changed = make(chan struct{})
	}
	start := min(max(from-b.first, 0), len(b.lines))
	return append(lines, b.lines[start:]...), b.first + len(b.lines), b.changed
}

// Writer cuts a process's output into lines and remembers the last few.
type Writer struct {
	Emit func(line string)

	mu      sync.Mutex
	partial []byte
	tail    []string
}

const tailLines = 20

func (w *Writer) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for piece := range bytes.Lines(data) {
		w.partial = append(w.partial, piece...)
		if bytes.HasSuffix(piece, []byte("\n")) || len(w.partial) >= maxLine {
			w.flush()
		}
	}
	return len(data), nil
}

func (w *Writer) flush() {
	line := string(bytes.TrimRight(w.partial, "\r\n"))
	w.partial = w.partial[:0]
	w.tail = append(w.tail[max(len(w.tail)-tailLines+1, 0):], line)
	w.Emit(line)
}

// Tail ends an unfinished line and returns the last lines.
func (w *Writer) Tail() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.partial) > 0 {
		w.flush()
	}
	return append([]string(nil), w.tail...)
}
