package logs

import "strings"

// Joiner tells the lines of one process that begin an entry from those that go on with it,
// such as a stack or one of klog's values of several lines. Its zero value is ready for use.
type Joiner struct {
	// structured says that the last entry came from a logger, and stack that a stack may follow it.
	structured, stack bool
	begun             bool
}

// Next returns the entry that a line begins, or false if the line belongs to the entry before it.
func (j *Joiner) Next(line string) (entry Entry, begins bool) {
	if j.begun && startsStack(line) {
		j.stack = true
		return Entry{}, false
	}
	indented := strings.HasPrefix(line, "\t") || strings.HasPrefix(line, " ")
	if j.stack && InStack(line) || j.structured && indented {
		return Entry{}, false
	}
	entry = Parse(line)
	j.begun, j.structured = true, entry.Level != ""
	j.stack = entry.Level == "warn" || entry.Level == "error" || startsStack(line)
	return entry, true
}

func startsStack(line string) bool {
	return strings.HasPrefix(strings.TrimSpace(line), "goroutine ") && InStack(line)
}
