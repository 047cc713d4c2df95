package event

import (
	"bytes"
	"slices"
	"sync"
)

const (
	// maxLine splits output that never ends its line.
	maxLine   = 64 << 10
	tailLines = 20
)

// Lines cuts a process's output into lines, and remembers the last few. It never cuts
// through a secret, so the journal can mask each line by itself. It masks nothing.
type Lines struct {
	secrets *Secrets
	emit    func(line string)

	mu      sync.Mutex
	partial []byte
	tail    []string
}

// NewLines returns a writer that calls emit with each line.
func NewLines(secrets *Secrets, emit func(line string)) *Lines {
	return &Lines{secrets: secrets, emit: emit}
}

func (l *Lines) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for piece := range bytes.Lines(data) {
		l.partial = append(l.partial, piece...)
		complete := bytes.HasSuffix(piece, []byte("\n"))
		for len(l.partial) > maxLine {
			end := l.secrets.cut(l.partial, maxLine, complete)
			if end == 0 || complete && end >= len(bytes.TrimRight(l.partial, "\r\n")) {
				break
			}
			l.flush(end)
		}
		if complete {
			l.flush(len(l.partial))
		}
	}
	return len(data), nil
}

// flush emits the unfinished line up to end.
func (l *Lines) flush(end int) {
	line := string(bytes.TrimRight(l.partial[:end], "\r\n"))
	l.partial = slices.Delete(l.partial, 0, end)
	l.tail = append(l.tail[max(len(l.tail)-tailLines+1, 0):], line)
	l.emit(line)
}

// Tail ends an unfinished line and returns the last lines.
func (l *Lines) Tail() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.partial) > 0 {
		l.flush(len(l.partial))
	}
	return slices.Clone(l.tail)
}
