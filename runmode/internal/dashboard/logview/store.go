package logview

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/operatorhost/operatorhost/internal/control"
)

const (
	// Each resource has its own allowance, so a flood from one pushes out no other's lines.
	maxLines = 5000
	maxBytes = 2 << 20
	// A page is all that a browser is asked to draw at once.
	pageLines = 500
	pageBytes = 512 << 10
)

// Store keeps the newest lines unparsed: only those that someone looks at cost anything.
type Store struct {
	mu      sync.Mutex
	last    int
	sources map[string]kept
}

type kept struct {
	lines []numbered
	size  int
}

type numbered struct {
	control.Line
	number int
}

// Add appends lines.
func (s *Store) Add(lines []control.Line) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sources == nil {
		s.sources = map[string]kept{}
	}
	for _, line := range lines {
		s.last++
		k := s.sources[line.Source]
		k.lines = append(k.lines, numbered{line, s.last})
		for k.size += len(line.Text); k.size > maxBytes || len(k.lines) > maxLines; k.lines = k.lines[1:] {
			k.size -= len(k.lines[0].Text)
			k.lines[0] = numbered{}
		}
		s.sources[line.Source] = k
	}
}

// Filter selects lines. Its zero value selects all.
type Filter struct {
	// After is the Last of an earlier Page.
	After int
	// Level is the lowest to show.
	Source, Level, Text string
	// Object is namespace/name, or a name in any namespace.
	Object string
}

// Line is an Entry with its origin.
type Line struct {
	Entry
	Source string `json:"source"`
	Time   int64  `json:"time"`
}

// Page is the newest lines that match, oldest first.
type Page struct {
	Lines []Line `json:"lines"`
	Last  int    `json:"last"`
	// Skipped says that lines before these did not fit.
	Skipped bool `json:"skipped"`
}

// Read returns a page.
func (s *Store) Read(filter Filter) Page {
	lines, last := s.since(filter.Source, filter.After)
	slices.SortFunc(lines, func(a, b numbered) int { return b.number - a.number })
	page, size := Page{Lines: []Line{}, Last: last}, 0
	text := strings.ToLower(filter.Text)
	for _, line := range lines {
		entry := Parse(line.Text)
		if !filter.allows(entry) || !strings.Contains(strings.ToLower(line.Text), text) && !strings.Contains(strings.ToLower(entry.Message), text) {
			continue
		}
		if page.Skipped = len(page.Lines) == pageLines || size > pageBytes; page.Skipped {
			break
		}
		size += len(line.Text)
		page.Lines = append(page.Lines, Line{entry, line.Source, line.Time.UnixMilli()})
	}
	slices.Reverse(page.Lines)
	return page
}

func (s *Store) since(source string, after int) (lines []numbered, last int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, k := range s.sources {
		if source == "" || source == name {
			start, _ := slices.BinarySearchFunc(k.lines, after+1, func(l numbered, n int) int { return l.number - n })
			lines = append(lines, k.lines[start:]...)
		}
	}
	return lines, s.last
}

var levels = []string{"debug", "info", "warn", "error"}

func (f Filter) allows(e Entry) bool {
	return slices.Index(levels, cmp.Or(e.Level, "info")) >= slices.Index(levels, f.Level) &&
		(f.Object == "" || e.Object == f.Object || strings.HasSuffix(e.Object, "/"+f.Object))
}
