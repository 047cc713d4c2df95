package logs

import (
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/event"
)

// A page is all that a browser is asked to draw at once.
const (
	pageLines = 500
	pageBytes = 512 << 10
	// maxStack is how many lines may follow an entry. More are entries of their own.
	maxStack = 500
)

// Query asks for a Page.
type Query struct {
	Filter
	// After is the Last of an earlier Page.
	After int
	// Source is a resource's name, or empty for all.
	Source string
}

// Line is an Entry with its origin.
type Line struct {
	Entry
	// Seq is the number of the entry's first event. An entry whose stack has grown since the last page comes again.
	Seq    int    `json:"seq"`
	Source string `json:"source"`
	Time   int64  `json:"time"`
	Kind   string `json:"kind,omitempty"`
	Group  string `json:"group,omitempty"`
	// Brief and Details are the results of Entry.Brief.
	Brief   string  `json:"brief"`
	Details []Field `json:"details,omitempty"`
	// Stack is the lines that followed the entry, and Folded what is shown of those and of a stack in its fields.
	Stack  string   `json:"stack,omitempty"`
	Folded []string `json:"folded,omitempty"`
}

// Page is the newest lines that match, oldest first.
type Page struct {
	Lines []Line `json:"lines"`
	Last  int    `json:"last"`
	// Skipped says that lines before these did not fit.
	Skipped bool `json:"skipped"`
}

// Read returns a page of a journal's output. The journal keeps lines unparsed, so only those that someone looks at cost anything.
func Read(journal *event.Journal, query Query) Page {
	// An entry that began before the last page ended may have gone on.
	events, _ := journal.Since(query.After - 2*maxStack)
	page := Page{Lines: []Line{}, Last: query.After}
	if len(events) == 0 || events[len(events)-1].Seq <= query.After {
		return page
	}
	page.Last = events[len(events)-1].Seq
	size := 0
	for _, r := range slices.Backward(join(events, query.Source)) {
		text := strings.Join(r.lines, "\n")
		if r.last <= query.After || !query.Allows(r.entry, text) {
			continue
		}
		if len(page.Lines) == pageLines || size > pageBytes {
			page.Skipped = true
			break
		}
		size += len(text)
		page.Lines = append(page.Lines, r.line())
	}
	slices.Reverse(page.Lines)
	return page
}

// record is an entry with all of its lines, of which the last is in the event numbered last.
type record struct {
	entry Entry
	first *event.Event
	lines []string
	last  int
}

func join(events []event.Event, source string) (records []*record) {
	joiners, open := map[string]Joiner{}, map[string]*record{}
	for i, e := range events {
		if e.Type != event.TypeLog || source != "" && source != e.Resource {
			continue
		}
		joiner := joiners[e.Resource]
		entry, begins := joiner.Next(e.Text)
		joiners[e.Resource] = joiner
		r := open[e.Resource]
		if !begins && len(r.lines) > maxStack {
			entry, begins = Entry{Level: r.entry.Level, Message: e.Text}, true
		}
		if begins {
			r = &record{entry: entry, first: &events[i]}
			open[e.Resource] = r
			records = append(records, r)
		}
		r.lines, r.last = append(r.lines, e.Text), e.Seq
	}
	return records
}

func (r *record) line() Line {
	line := Line{Entry: r.entry, Seq: r.first.Seq, Source: r.first.Resource, Time: r.first.Time.UnixMilli()}
	line.Group, line.Kind = r.entry.Kind()
	line.Brief, line.Details = r.entry.Brief()
	line.Stack = strings.Trim(strings.Join(r.lines[1:], "\n"), "\n")
	var folder Folder
	line.Folded = folder.AddField(r.entry.Field("stacktrace"))
	for _, text := range r.lines[1:] {
		line.Folded = append(line.Folded, folder.Add(text)...)
	}
	line.Folded = append(line.Folded, folder.Flush()...)
	return line
}
