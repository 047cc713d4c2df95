package progress

import (
	"fmt"
	"time"

	"golang.org/x/time/rate"
)

// A process may show floodBurst lines at once, and floodRate a second after that.
const (
	floodBurst  = 100
	floodRate   = 2
	floodReport = 5 * time.Second
)

// flood holds back the lines of a process that writes faster than anybody reads. A nil one holds back nothing.
type flood struct {
	// Warnings and errors have an allowance of their own, so that chatter does not hide them.
	serious, others *rate.Limiter
	// held counts the lines since the time in since, and heldSerious the warnings and errors among them.
	held, heldSerious int
	since             time.Time
}

func newFlood() *flood {
	return &flood{serious: rate.NewLimiter(floodRate, floodBurst), others: rate.NewLimiter(floodRate, floodBurst)}
}

// allows takes a line that stands for count entries.
func (f *flood) allows(line shortLine, count int, at time.Time) bool {
	if f == nil || line.serious() && f.serious.AllowN(at, 1) || !line.serious() && f.others.AllowN(at, 1) {
		return true
	}
	if f.held == 0 {
		f.since = at
	}
	f.held += count
	if line.serious() {
		f.heldSerious += count
	}
	return false
}

func (f *flood) waiting() bool { return f != nil && f.held > 0 }

// due says from time to time what was held back, and is otherwise empty.
func (f *flood) due(source string, now time.Time) string {
	if !f.waiting() || now.Sub(f.since) < floodReport {
		return ""
	}
	text := fmt.Sprintf("[%s] … %d more lines", source, f.held)
	if f.heldSerious > 0 {
		text += fmt.Sprintf(", %d of them warnings or errors", f.heldSerious)
	}
	f.held, f.heldSerious = 0, 0
	return fmt.Sprintf("%s: see \"apphost logs %s\"", text, source)
}
