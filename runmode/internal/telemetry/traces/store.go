// Package traces receives OTLP and keeps the newest traces in bounded memory.
package traces

import (
	"cmp"
	"slices"
	"sync"
)

const (
	maxTraces = 500
	maxSpans  = 1000 // in one trace
	maxBytes  = 16 << 20
	// The newest failed traces, and the last that were opened, outlast the others.
	keptFailed = 100
	keptOpened = 20
)

// Span is one operation. Times are in milliseconds, Start since 1970.
type Span struct {
	ID         string      `json:"id"`
	Parent     string      `json:"parent"`
	Service    string      `json:"service"`
	Name       string      `json:"name"`
	Start      float64     `json:"start"`
	Duration   float64     `json:"duration"`
	Failed     bool        `json:"failed"`
	Attributes []Attribute `json:"attributes"`
}

// Attribute is a detail of a span, such as an attribute proper, its status or an event.
type Attribute struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

func (s Span) size() int {
	size := 200 + len(s.Service) + len(s.Name)
	for _, a := range s.Attributes {
		size += 32 + len(a.Key) + len(a.Value)
	}
	return size
}

// Trace is the spans that share an ID.
type Trace struct {
	Spans []Span `json:"spans"`
	// Dropped counts the spans that did not fit.
	Dropped int `json:"dropped"`
	size    int
	failed  bool
}

// Store holds traces. Its zero value is ready for use.
type Store struct {
	mu     sync.Mutex
	traces map[string]Trace
	order  []string
	size   int
	// failed and opened have the IDs of those that outlast the others, oldest first.
	failed, opened []string
}

func (s *Store) add(id string, span Span) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.traces == nil {
		s.traces = map[string]Trace{}
	}
	trace, known := s.traces[id]
	if !known {
		s.order = append(s.order, id)
	}
	switch {
	case slices.ContainsFunc(trace.Spans, func(kept Span) bool { return kept.ID == span.ID }): // an exporter's retry
	case len(trace.Spans) == maxSpans:
		trace.Dropped++
	default:
		trace.Spans = append(trace.Spans, span)
		trace.size += span.size()
		s.size += span.size()
	}
	if span.Failed && !trace.failed {
		trace.failed = true
		s.failed = withNewest(s.failed, id, keptFailed)
	}
	s.traces[id] = trace
	for len(s.order) > maxTraces || s.size > maxBytes {
		s.dropOne()
	}
}

func withNewest(ids []string, id string, limit int) []string {
	ids = append(slices.DeleteFunc(ids, func(other string) bool { return other == id }), id)
	return ids[max(len(ids)-limit, 0):]
}

func (s *Store) dropOne() {
	older := s.order[:len(s.order)-1]
	i := slices.IndexFunc(older, func(id string) bool { return !slices.Contains(s.failed, id) && !slices.Contains(s.opened, id) })
	i = max(i, 0)
	s.size -= s.traces[s.order[i]].size
	delete(s.traces, s.order[i])
	s.order = slices.Delete(s.order, i, i+1)
}

// Open is Get for a trace that somebody is looking at, which newer ones then do not push out.
func (s *Store) Open(id string) (Trace, bool) {
	s.mu.Lock()
	if _, kept := s.traces[id]; kept {
		s.opened = withNewest(s.opened, id, keptOpened)
	}
	s.mu.Unlock()
	return s.Get(id)
}

// Get returns a trace with its spans in the order that they began.
func (s *Store) Get(id string) (Trace, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	trace, ok := s.traces[id]
	trace.Spans = slices.SortedStableFunc(slices.Values(trace.Spans), byStart)
	return trace, ok
}

func byStart(a, b Span) int {
	return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.Duration, a.Duration))
}
