package progress

import (
	"slices"
	"time"
)

// A line that comes again within its window is counted. While it keeps coming, the window doubles.
const (
	firstWindow = 3 * time.Second
	lastWindow  = 24 * time.Second
	maxWindows  = 2000
)

// repeats counts the lines that were shown a moment ago. Its zero value is ready for use.
type repeats struct {
	windows map[shortLine]*window
}

type window struct {
	line   shortLine
	length time.Duration
	ends   time.Time
	// count is how often the line has come since it was shown, and last is when.
	count int
	last  time.Time
}

// count reports whether the line is a repeat, and counts it if so.
func (r *repeats) count(line shortLine, at time.Time) bool {
	w := r.windows[line]
	if w != nil {
		w.count++
		w.last = at
	}
	return w != nil
}

// shown opens a window for a line.
func (r *repeats) shown(line shortLine, at time.Time) {
	if r.windows == nil {
		r.windows = map[shortLine]*window{}
	}
	if len(r.windows) < maxWindows {
		r.windows[line] = &window{line: line, length: firstWindow, ends: at.Add(firstWindow)}
	}
}

// due returns the counts of the windows that have ended by now, in the order of their last lines.
func (r *repeats) due(now time.Time) (ended []window) {
	for line, w := range r.windows {
		if now.Before(w.ends) {
			continue
		}
		if w.count > 0 {
			ended = append(ended, *w)
			w.count, w.length = 0, min(2*w.length, lastWindow)
			w.ends = w.ends.Add(w.length)
		}
		if !now.Before(w.ends) {
			delete(r.windows, line)
		}
	}
	slices.SortFunc(ended, func(a, b window) int { return a.last.Compare(b.last) })
	return ended
}

// waiting reports whether a count has yet to be shown.
func (r *repeats) waiting() bool {
	for _, w := range r.windows {
		if w.count > 0 {
			return true
		}
	}
	return false
}
