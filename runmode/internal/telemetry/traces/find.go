package traces

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/event"
)

// Summary is a trace in a list, under the name of its first span.
type Summary struct {
	ID       string   `json:"id"`
	Name     string   `json:"name"`
	Services []string `json:"services"`
	Start    float64  `json:"start"`
	Duration float64  `json:"duration"`
	Spans    int      `json:"spans"`
	Failed   bool     `json:"failed"`
	// Object is what the first span that names one is about, as namespace/name or name.
	Object string `json:"object,omitempty"`
	// Error is what the first failed span that says anything says.
	Error string `json:"error,omitempty"`
}

// Filter selects traces. Its zero value selects all.
type Filter struct {
	// Text is words, each of which must be in a span's name, service or attributes, or in the summary, in any case.
	Text string
	// Object is namespace/name or a name in any namespace.
	Object string
	Failed bool
}

// List returns every trace, newest first.
func (s *Store) List() []Summary { return s.Find(Filter{}) }

// Find returns the traces that match, newest first.
func (s *Store) Find(filter Filter) []Summary {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := []Summary{}
	for _, id := range s.order {
		spans := slices.SortedStableFunc(slices.Values(s.traces[id].Spans), byStart)
		if summary := summarize(id, spans); filter.allows(summary, spans) {
			list = append(list, summary)
		}
	}
	slices.SortStableFunc(list, func(a, b Summary) int { return cmp.Compare(b.Start, a.Start) })
	return list
}

func summarize(id string, spans []Span) Summary {
	summary := Summary{ID: id, Name: spans[0].Name, Start: spans[0].Start, Spans: len(spans)}
	for _, span := range spans {
		summary.Duration = max(summary.Duration, span.Start-summary.Start+span.Duration)
		if summary.Object == "" {
			summary.Object = span.object()
		}
		if span.Failed {
			summary.Failed = true
			summary.Error = cmp.Or(summary.Error, span.attribute("status"), span.attribute("event: exception"))
		}
		if !slices.Contains(summary.Services, span.Service) {
			summary.Services = append(summary.Services, span.Service)
		}
	}
	return summary
}

func (f Filter) allows(summary Summary, spans []Span) bool {
	if f.Failed && !summary.Failed || f.Object != "" && !f.isAbout(summary, spans) {
		return false
	}
	words := strings.Fields(strings.ToLower(f.Text))
	if len(words) == 0 {
		return true
	}
	texts := []string{summary.ID, summary.Object}
	for _, span := range spans {
		texts = append(texts, span.Name, span.Service)
		for _, a := range span.Attributes {
			texts = append(texts, a.Value)
		}
	}
	searched := strings.ToLower(strings.Join(texts, "\n"))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(searched, word) })
}

func (f Filter) isAbout(summary Summary, spans []Span) bool {
	namespace, name, qualified := strings.Cut(f.Object, "/")
	if !qualified {
		return strings.HasSuffix("/"+summary.Object, "/"+f.Object)
	}
	return slices.ContainsFunc(spans, func(s Span) bool { return s.Names(event.ObjectRef{Namespace: namespace, Name: name}) })
}

func (s Span) attribute(key string) string {
	if i := slices.IndexFunc(s.Attributes, func(a Attribute) bool { return a.Key == key }); i >= 0 {
		return s.Attributes[i].Value
	}
	return ""
}

// No convention says how a span names a custom resource. These find "name" and "widget.name", and leave out what
// OpenTelemetry's conventions use such keys for.
var (
	namespaceKey = regexp.MustCompile(`(?i)(^|[._])namespace([._]name)?$`)
	nameKey      = regexp.MustCompile(`(?i)(^|[._])name$|^(object|key|request)$`)
	otherKey     = regexp.MustCompile(`(?i)^(service|code|db|thread|host|net|network|otel|rpc|messaging|user|process|span|event|controller)[._]`)
)

func (s Span) object() string {
	var namespace, name string
	for _, a := range s.Attributes {
		switch {
		case otherKey.MatchString(a.Key):
		case namespaceKey.MatchString(a.Key):
			namespace = cmp.Or(namespace, a.Value)
		case nameKey.MatchString(a.Key):
			name = cmp.Or(name, a.Value)
		}
	}
	if namespace == "" || name == "" || strings.Contains(name, "/") {
		return name
	}
	return namespace + "/" + name
}

// Names reports whether the span's attributes name the object. There is no convention for their keys, so it goes by how those end.
func (s Span) Names(ref event.ObjectRef) bool {
	named := false
	for _, a := range s.Attributes {
		switch key := strings.ToLower(a.Key); {
		case strings.HasSuffix(key, "namespace") || strings.HasSuffix(key, "namespace.name"):
			if a.Value != ref.Namespace {
				return false
			}
		case strings.HasSuffix(key, "kind") && key != "kind" && key != "span.kind" && ref.Kind != "":
			if !strings.EqualFold(a.Value, ref.Kind) {
				return false
			}
		case strings.HasSuffix(key, "name") && key != "service.name" && a.Value == ref.Name, ref.Namespace != "" && a.Value == ref.Key():
			named = true
		}
	}
	return named
}
