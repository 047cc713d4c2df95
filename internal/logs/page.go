package logs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/event"
)

// A page is all that a browser is asked to draw at once.
const (
	pageLines = 500
	pageBytes = 512 << 10
)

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

// Read returns a page of a journal's output. The journal keeps lines unparsed, so only those that someone looks at cost anything.
func Read(journal *event.Journal, filter Filter) Page {
	events, _ := journal.Since(filter.After)
	page, size := Page{Lines: []Line{}, Last: filter.After}, 0
	for _, e := range slices.Backward(events) {
		page.Last = max(page.Last, e.Seq)
		if e.Type != event.TypeLog || (filter.Source != "" && filter.Source != e.Resource) {
			continue
		}
		entry := Parse(e.Text)
		if !filter.allows(entry) || !filter.finds(e.Text, entry.Message) {
			continue
		}
		if len(page.Lines) == pageLines || size > pageBytes {
			page.Skipped = true
			break
		}
		size += len(e.Text)
		page.Lines = append(page.Lines, Line{entry, e.Resource, e.Time.UnixMilli()})
	}
	slices.Reverse(page.Lines)
	return page
}

func (f Filter) finds(texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(f.Text)) })
}

var levels = []string{"debug", "info", "warn", "error"}

func (f Filter) allows(e Entry) bool {
	return slices.Index(levels, cmp.Or(e.Level, "info")) >= slices.Index(levels, f.Level) &&
		(f.Object == "" || e.Object == f.Object || strings.HasSuffix(e.Object, "/"+f.Object))
}
