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
	page := Read(journal, Filter{})
	if len(page.Lines) != pageLines || !page.Skipped || page.Lines[pageLines-1].Message != "line 49999" {
		t.Errorf("showed %d lines", len(page.Lines))
	}
	for _, filter := range []Filter{{Source: "quiet"}, {Level: "warn"}, {Text: "kEPT"}, {Object: "a"}, {Object: "n/a"}, {After: page.Last - 1}} {
		if got := Read(journal, filter); len(got.Lines) != 1 || got.Skipped {
			t.Errorf("%+v gave %d lines, want 1", filter, len(got.Lines))
		}
	}
}
