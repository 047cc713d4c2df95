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
}

// Store holds traces. Its zero value is ready for use.
type Store struct {
	mu     sync.Mutex
	traces map[string]Trace
	order  []string
	size   int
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
	s.traces[id] = trace
	for ; len(s.order) > maxTraces || s.size > maxBytes; s.order = s.order[1:] {
		s.size -= s.traces[s.order[0]].size
		delete(s.traces, s.order[0])
	}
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

// Summary is a trace in a list, under the name of its first span.
type Summary struct {
	ID       string   `json:"id"`
	Name     string   `json:"name"`
	Services []string `json:"services"`
	Start    float64  `json:"start"`
	Duration float64  `json:"duration"`
	Spans    int      `json:"spans"`
	Failed   bool     `json:"failed"`
}

// List returns every trace, newest first.
func (s *Store) List() []Summary {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := []Summary{}
	for _, id := range s.order {
		spans := s.traces[id].Spans
		first := slices.MinFunc(spans, byStart)
		summary := Summary{ID: id, Name: first.Name, Services: []string{first.Service}, Start: first.Start, Spans: len(spans)}
		for _, span := range spans {
			summary.Duration = max(summary.Duration, span.Start-first.Start+span.Duration)
			summary.Failed = summary.Failed || span.Failed
			if !slices.Contains(summary.Services, span.Service) {
				summary.Services = append(summary.Services, span.Service)
			}
		}
		list = append(list, summary)
	}
	slices.SortStableFunc(list, func(a, b Summary) int { return cmp.Compare(b.Start, a.Start) })
	return list
}
