package activity

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

var widgets = Kind{GroupResource: schema.GroupResource{Group: "example.test", Resource: "widgets"}, Kind: "Widget", Namespaced: true}

func widgetHistory() *History {
	h := NewHistory()
	h.SetKinds([]Kind{widgets})
	return h
}

// widgetAt returns a Widget that its manager last wrote at the second of its version.
func widgetAt(name string, version int, manager, fields string) *snapshot {
	return parse(fmt.Appendf(nil, `{"apiVersion":"example.test/v1","kind":"Widget","metadata":{"name":%q,"resourceVersion":"%d",`+
		`"managedFields":[{"manager":%q,"time":"2026-01-01T00:00:%02dZ"}]},%s}`, name, version, manager, version%60, fields))
}

func TestAWriteIsToldFromEditsInAnyOrder(t *testing.T) {
	first := widgetAt("a", 1, "user", `"spec":{"size":1}`)
	edited := widgetAt("a", 2, "user", `"spec":{"size":2}`)
	written := widgetAt("a", 3, "operator", `"spec":{"size":2},"status":{"seen":2}`)
	const edit, write = "[~ spec.size: 1 -> 2] by user", "[+ status.seen: 2]"
	for name, c := range map[string]struct {
		subresource    string
		during, after  []*snapshot
		answer         *snapshot
		edits, written string
	}{
		"the echo comes first":        {"status", []*snapshot{edited, written}, nil, written, edit, write},
		"the echo comes last":         {"status", []*snapshot{edited}, []*snapshot{written}, written, edit, write},
		"it changes nothing":          {"status", []*snapshot{edited}, nil, edited, edit, "[]"},
		"a plain one changes nothing": {"", nil, []*snapshot{edited}, edited, edit, "[]"},
	} {
		h, k := widgetHistory(), key{GroupResource: widgets.GroupResource, name: "a"}
		see := func(all ...*snapshot) {
			for _, s := range all {
				h.see(k.GroupResource, sight{snapshot: s}, false)
			}
		}
		see(first)
		h.begin(k)
		start := time.Now()
		see(c.during...)
		h.end(k, true, &Step{Start: start, Verb: "patch", Code: 200, Subresource: c.subresource, manager: "operator"}, nil, c.answer)
		see(c.after...)
		var edits, writes string
		for _, step := range h.store.records[k].steps[1:] {
			diff := step.Diff()
			if step.Code == 0 {
				diff.Others = diff.Changes
				if step.End.After(start) {
					t.Errorf("%s: the edit is dated after the write that followed it", name)
				}
			} else {
				writes += fmt.Sprint(diff.Changes)
			}
			if len(diff.Others) > 0 {
				edits += fmt.Sprint(diff.Others, " by ", diff.Editor)
			}
		}
		if edits != c.edits || writes != c.written {
			t.Errorf("%s: the edits are %s, and the writes %s", name, edits, writes)
		}
	}
}

func TestAWatchOfMetadataShowsOnlyOthersEdits(t *testing.T) {
	h, k := widgetHistory(), key{GroupResource: widgets.GroupResource, name: "a"}
	see := func(version int) *Step {
		s := widgetAt("a", version, "", `"spec":{}`)
		s.APIVersion, s.Kind = "meta.k8s.io/v1", "PartialObjectMetadata"
		return h.see(k.GroupResource, sight{snapshot: s}, false)
	}
	h.begin(k)
	early := see(1)
	h.end(k, true, &Step{Verb: "patch", Code: 200}, nil, widgetAt("a", 1, "operator", `"spec":{}`))
	if late, edit := see(1), see(2); early != nil || late != nil || edit == nil || edit.Object.Kind != "Widget" {
		t.Errorf("the echoes are %v and %v, and the edit is %v", early, late, edit)
	}
}

func TestAHistoryIsBounded(t *testing.T) {
	h, padding := widgetHistory(), `"spec":"`+strings.Repeat("x", 1<<10)+`"`
	k := key{GroupResource: widgets.GroupResource, name: "looping"}
	for version := 1; version <= 1000; version++ {
		if s := widgetAt(k.name, version, "", padding); version == 500 {
			h.see(k.GroupResource, sight{snapshot: s}, false)
		} else {
			h.end(k, false, &Step{Verb: "update", Code: 200}, nil, s)
		}
	}
	pasts, forgot := h.Of(k.GroupResource, k.name)
	steps := pasts[0].Steps
	if len(steps) != maxSteps || steps[0].Version() != "1" || steps[firstSteps].Version() != "500" || steps[maxSteps-1].Version() != "1000" || forgot {
		t.Errorf("it keeps %d steps, of which the middle one is version %s", len(steps), steps[firstSteps].Version())
	}

	large := *widgetAt("", 1, "", `"spec":"`+strings.Repeat("x", 1<<20)+`"`)
	for i := range 100 {
		s := large
		s.Metadata.Name = fmt.Sprint("large-", i)
		h.see(k.GroupResource, sight{snapshot: &s}, false)
	}
	pasts, forgot = h.Of(k.GroupResource, k.name)
	if len(pasts) != 0 || !forgot || h.CustomResources() > maxBytes>>20 {
		t.Errorf("it keeps %d objects of a megabyte", h.CustomResources())
	}
}

func TestDiff(t *testing.T) {
	for _, c := range [][3]string{
		{`"a":{"b":1,"c":2}`, `"a":{"b":2,"d.e/f":"<x>"}`, `[~ a.b: 1 -> 2 - a.c: 2 + a["d.e/f"]: "<x>"]`},
		{`"a":[{"type":"A","n":1},{"type":"B"}]`, `"a":[{"type":"C"},{"type":"A","n":2}]`, `[+ a[C]: {"type":"C"} ~ a[A].n: 1 -> 2 - a[B]: {"type":"B"}]`},
		{`"a":[{"name":"x"},{"name":"y"}]`, `"a":[{"name":"y"},{"name":"x"}]`, `[~ a (order): ["x","y"] -> ["y","x"]]`},
		{`"a":[1]`, `"a":[9007199254740993,2]`, `[~ a[0]: 1 -> 9007199254740993 + a[1]: 2]`},
		{`"a":{"kind":"Secret","data":{"k":"MQ=="}}`, `"a":{"kind":"Secret","data":{"k":"Mg=="}}`, `[~ a.data.k: "[redacted]" -> "[redacted]"]`},
	} {
		if got := fmt.Sprint(diff("", widgetAt("a", 1, "", c[0]).content(), widgetAt("a", 2, "", c[1]).content())); got != c[2] {
			t.Errorf("from %s to %s is %s", c[0], c[1], got)
		}
	}
}
