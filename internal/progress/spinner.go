package progress

import (
	"io"
	"strings"
	"time"

	"golang.org/x/term"
)

var frames = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

func (r *Reporter) spin() {
	tick := time.NewTicker(100 * time.Millisecond)
	defer tick.Stop()
	for r.draw() {
		<-tick.C
	}
}

// draw shows every active step on one line, and reports whether there are any.
func (r *Reporter) draw() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.erase()
	if len(r.active) == 0 {
		r.spinning = false
		return false
	}
	titles := make([]string, len(r.active))
	for i, s := range r.active {
		titles[i] = strings.TrimSpace(s.title + " " + s.detail)
	}
	r.frame++
	line := []rune(string(frames[r.frame%len(frames)]) + "   " + r.Redact(strings.Join(titles, " · ")))
	// A line that wraps cannot be erased.
	if width, _, err := term.GetSize(int(r.terminal.Fd())); err == nil && width > 1 && len(line) >= width {
		line = line[:width-1]
	}
	_, _ = io.WriteString(r.out, string(line))
	r.drawn = true
	return true
}

func (r *Reporter) erase() {
	if r.drawn {
		_, _ = io.WriteString(r.out, "\r\x1b[K")
		r.drawn = false
	}
}
