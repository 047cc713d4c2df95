package traces

import (
	"fmt"
	"testing"
)

func TestAnOpenOrFailedTraceOutlastsNewerOnes(t *testing.T) {
	var s Store
	s.add("plain", Span{})
	s.add("open", Span{})
	s.add("failed", Span{Failed: true})
	s.Open("open")
	for i := range 2 * maxTraces {
		s.add(fmt.Sprint(i), Span{})
	}
	for id, want := range map[string]bool{"plain": false, "open": true, "failed": true, fmt.Sprint(2*maxTraces - 1): true} {
		if _, kept := s.Get(id); kept != want || len(s.List()) != maxTraces {
			t.Errorf("%s: kept is %v, among %d", id, kept, len(s.List()))
		}
	}
}

func TestFind(t *testing.T) {
	var s Store
	s.add("1", Span{Attributes: []Attribute{{"thread.name", "t"}, {"k8s.namespace.name", "n"}, {"widget.name", "a"}}})
	s.add("2", Span{Start: 1, Failed: true, Attributes: []Attribute{{"status", "It Broke"}, {"name", "aa"}}})
	s.add("3", Span{Start: 2})
	for filter, want := range map[Filter]string{
		{}: "321", {Object: "n/a"}: "1", {Object: "n/aa"}: "2", {Object: "a"}: "1", {Text: "n/a"}: "1", {Text: "broke AA"}: "2", {Failed: true}: "2",
	} {
		var got string
		for _, summary := range s.Find(filter) {
			got += summary.ID
		}
		if got != want {
			t.Errorf("%+v gave %q, want %q", filter, got, want)
		}
	}
}
