package progress

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/operatorhost/operatorhost/internal/logs"
)

// LogStyle is how a process's output looks.
type LogStyle int

// The styles.
const (
	// ShortOnTerminal is Short on a terminal, and Raw elsewhere.
	ShortOnTerminal LogStyle = iota
	// Short is one line for each entry, with stacks folded and repeats counted.
	Short
	// Raw is each line as it was written.
	Raw
)

// LogOptions say which of the processes' output is shown, and how.
type LogOptions struct {
	Filter logs.Filter
	Style  LogStyle
	// Unnamed leaves the source out of raw lines.
	Unnamed bool
}

// logView turns the output of processes into text. It has no clock: time is that of the lines, and what due is given.
type logView struct {
	display
	options LogOptions
	// limited holds back a flood, for output that has other things to show too.
	limited bool
	streams map[string]*stream
	repeats repeats
	// checked is when due last looked.
	checked time.Time
}

// stream is the output of one process.
type stream struct {
	selector *logs.Selector
	// folder is nil unless the last entry was shown.
	folder *logs.Folder
	flood  *flood
}

func (v *logView) raw() bool {
	return v.options.Style == Raw || v.options.Style == ShortOnTerminal && v.tty == nil
}

func (v *logView) stream(source string) *stream {
	if v.streams == nil {
		v.streams = map[string]*stream{}
	}
	if v.streams[source] == nil {
		v.streams[source] = &stream{selector: &logs.Selector{Filter: v.options.Filter}}
		if v.limited {
			v.streams[source].flood = newFlood()
		}
	}
	return v.streams[source]
}

// add returns the text for a line, which may be none.
func (v *logView) add(source, text string, at time.Time) string {
	s := v.stream(source)
	if v.raw() {
		return v.rawLine(s, source, text)
	}
	entry, begins, selected := s.selector.Next(text)
	if !begins {
		if s.folder == nil {
			return ""
		}
		return v.follow(s, s.folder.Add(text), at)
	}
	var out string
	if s.folder != nil {
		out = v.follow(s, s.folder.Flush(), at)
	}
	s.folder = nil
	out += v.due(at)
	if !selected || strings.TrimSpace(text) == "" {
		return out
	}
	line := newShortLine(source, entry)
	// After "<", klog has a value on the lines that follow, and that may differ.
	if !strings.HasSuffix(line.fields, "=<") && v.repeats.count(line, at) || !s.flood.allows(line, 1, at) {
		return out
	}
	v.repeats.shown(line, at)
	s.folder = &logs.Folder{}
	return out + line.format(v.display, at, 1) + following(s.folder.AddField(entry.Field("stacktrace")))
}

// follow formats lines that belong to the last entry. They can be a flood too.
func (v *logView) follow(s *stream, lines []string, at time.Time) string {
	return following(slices.DeleteFunc(lines, func(line string) bool {
		return !strings.HasPrefix(line, "at ") && !s.flood.allows(shortLine{}, 1, at)
	}))
}

func (v *logView) rawLine(s *stream, source, text string) string {
	if !s.selector.Selects(text) {
		return ""
	}
	if v.options.Unnamed {
		return v.asWritten(text) + "\n"
	}
	return v.paint(cyan, "["+source+"] ") + v.asWritten(text) + "\n"
}

// due returns the counts that it is time to show.
func (v *logView) due(now time.Time) string {
	if now.Sub(v.checked).Abs() < spinInterval {
		return ""
	}
	v.checked = now
	return v.counts(now)
}

// flush returns all counts. A line that comes after it is no repeat.
func (v *logView) flush() string { return v.counts(time.Now().AddDate(1, 0, 0)) }

func (v *logView) counts(now time.Time) string {
	var out strings.Builder
	for _, w := range v.repeats.due(now) {
		if v.stream(w.line.source).flood.allows(w.line, w.count, w.last) {
			out.WriteString(w.line.format(v.display, w.last, w.count))
		}
	}
	for _, source := range slices.Sorted(maps.Keys(v.streams)) {
		if held := v.streams[source].flood.due(source, now); held != "" {
			out.WriteString(v.paint(yellow, "         "+held) + "\n")
		}
	}
	return out.String()
}

// waiting reports whether due will have something to show, though no more lines come.
func (v *logView) waiting() bool {
	for _, s := range v.streams {
		if s.flood.waiting() {
			return true
		}
	}
	return v.repeats.waiting()
}
