package logs

import (
	"cmp"
	"slices"
	"strings"
)

// Levels are in the order of their weight.
var Levels = []string{"debug", "info", "warn", "error"}

// Filter selects entries. Its zero value selects all.
type Filter struct {
	// Level is the lowest to show. An entry that has none counts as info.
	Level string
	// Text is looked for in any case, in the entry's lines and in its Subject.
	Text string
	// Object is namespace/name, or a name in any namespace.
	Object string
	// Kind and Group leave out the entries that name another. Many loggers name none.
	Kind, Group string
}

// Allows takes an entry with the lines that it was read from.
func (f Filter) Allows(e Entry, lines string) bool {
	if slices.Index(Levels, cmp.Or(e.Level, "info")) < slices.Index(Levels, f.Level) {
		return false
	}
	if f.Object != "" && e.Object != f.Object && !strings.HasSuffix(e.Object, "/"+f.Object) {
		return false
	}
	group, kind := e.Kind()
	if f.Kind != "" && kind != "" && (!strings.EqualFold(kind, f.Kind) || f.Group != "" && group != f.Group) {
		return false
	}
	if f.Text == "" {
		return true
	}
	_, name, _ := strings.Cut(e.Object, "/")
	searched := strings.Join([]string{lines, e.Message, e.Subject(), kind + "/" + cmp.Or(name, e.Object)}, "\n")
	return strings.Contains(strings.ToLower(searched), strings.ToLower(f.Text))
}

// Selector applies a filter to the lines of one process as they come. An entry's first line decides for its stack.
type Selector struct {
	Filter   Filter
	joiner   Joiner
	selected bool
}

// Next is Joiner.Next, and also reports whether the filter allows the line.
func (s *Selector) Next(line string) (entry Entry, begins, selected bool) {
	entry, begins = s.joiner.Next(line)
	if begins {
		s.selected = s.Filter.Allows(entry, line)
	}
	return entry, begins, s.selected
}

// Selects is Next for a caller that has no use for entries. With no filter it parses nothing.
func (s *Selector) Selects(line string) bool {
	if s.Filter == (Filter{}) {
		return true
	}
	_, _, selected := s.Next(line)
	return selected
}
