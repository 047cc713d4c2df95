package logs

import (
	"fmt"
	"testing"

	"github.com/operatorhost/operatorhost/internal/event"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"2026-01-02T03:04:05Z\tINFO\tsetup\tmain.go:9\tit began\t{\"name\": \"a\", \"namespace\": \"n\"}": "info|it began|n/a|[{name a} {namespace n} {logger setup} {caller main.go:9}]",
		"1.7e9\t\x1b[35mLEVEL(-2)\x1b[0m\tdetail":                                                         "debug|detail||[]",
		`{"level":"error","ts":1.5,"msg":"no","controller":"c","name":"a"}`:                               "error|no|a|[{controller c} {name a}]",
		`{"time":"t","level":"WARN+1","msg":"slow","n":2}`:                                                "warn|slow||[{n 2}]",
		`time=t level=DEBUG msg="a \"b\"" object=n/a`:                                                     `debug|a "b"|n/a|[{object n/a}]`,
		`2026/01/02 03:04:05 INFO it served path=/x`:                                                      "info|it served||[{path /x}]",
		`E0102 03:04:05.000006      12 c.go:7] "no" err="a b" object={"name":"a","namespace":"n"}`:        `error|no|n/a|[{err a b} {object {"name":"a","namespace":"n"}} {caller c.go:7}]`,
		`W0102 03:04:05.000006 12 c.go:7] plain words`:                                                    "warn|plain words||[{caller c.go:7}]",
		`{"msg":`: `|{"msg":||[]`,
		"a=b":     "|a=b||[]",
		"":        "|||[]",
	} {
		e := Parse(text)
		if got := fmt.Sprintf("%s|%s|%s|%v", e.Level, e.Message, e.Object, e.Fields); got != want {
			t.Errorf("%q gave %s, want %s", text, got, want)
		}
	}
}

func TestAFloodIsBoundedAndSparesOtherResources(t *testing.T) {
	journal := event.NewJournal()
	journal.Add(event.Event{Type: event.TypeLog, Resource: "quiet", Text: "level=ERROR msg=Kept object=n/a"})
	for i := range 50_000 {
		journal.Add(event.Event{Type: event.TypeLog, Resource: "loud", Text: fmt.Sprint("line ", i)})
	}
	page := Read(journal, Query{})
	if len(page.Lines) != pageLines || !page.Skipped || page.Lines[pageLines-1].Message != "line 49999" {
		t.Errorf("showed %d lines", len(page.Lines))
	}
	for _, filter := range []Query{
		{Source: "quiet"}, {After: page.Last - 1},
		{Filter: Filter{Level: "warn"}}, {Filter: Filter{Text: "kEPT"}}, {Filter: Filter{Object: "a"}}, {Filter: Filter{Object: "n/a"}},
	} {
		if got := Read(journal, filter); len(got.Lines) != 1 || got.Skipped {
			t.Errorf("%+v gave %d lines, want 1", filter, len(got.Lines))
		}
	}
}

func TestAStackBelongsToItsEntry(t *testing.T) {
	journal := event.NewJournal()
	log := func(source, text string) { journal.Add(event.Event{Type: event.TypeLog, Resource: source, Text: text}) }
	log("op", "t\tERROR\tno\t"+`{"controllerKind":"Widget","controllerGroup":"a.test","namespace":"n","name":"a"}`)
	log("op", "main.reconcile")
	first := Read(journal, Query{})
	log("other", "between")
	log("op", "\t/src/main.go:7")
	log("op", "t\tINFO\tyes\t"+`{"controllerKind":"Gadget","controllerGroup":"a.test","namespace":"n","name":"a"}`)
	log("op", "example.com")
	for _, query := range []Query{
		{Filter: Filter{Level: "error"}}, {Filter: Filter{Level: "error"}, After: first.Last},
		{Filter: Filter{Text: "main.go:7"}}, {Filter: Filter{Text: "widget/a"}}, {Filter: Filter{Object: "n/a", Kind: "Widget", Group: "a.test"}},
	} {
		lines := Read(journal, query).Lines
		if len(lines) != 1 || lines[0].Seq != first.Lines[0].Seq || fmt.Sprint(lines[0].Folded) != "[at main.reconcile (src/main.go:7)]" {
			t.Errorf("%+v gave %+v", query, lines)
		}
	}
	if lines := Read(journal, Query{Source: "op"}).Lines; len(lines) != 3 {
		t.Errorf("a line that only looks like a function is not an entry: %+v", lines)
	}
}
