package event

import (
	"strconv"
	"testing"
)

func TestAFindingKeepsItsHistory(t *testing.T) {
	j := NewJournal()
	j.Secrets.Add("hunter2")
	after := func(what Type) Finding {
		j.Add(Event{Type: what, Finding: &Finding{ID: "a", Evidence: []string{"it said hunter2"}}})
		status, _ := j.Status()
		if len(status.Findings) != 1 {
			t.Fatalf("the findings are %+v", status.Findings)
		}
		return status.Findings[0]
	}
	raised, cleared, again := after(TypeFinding), after(TypeFindingCleared), after(TypeFinding)
	if !raised.Open() || raised.Times != 1 || raised.Evidence[0] != "it said "+Mask {
		t.Errorf("raised: %#v", raised)
	}
	if cleared.Open() || cleared.Times != 1 || cleared.Since != raised.Since {
		t.Errorf("cleared: %#v", cleared)
	}
	if !again.Open() || again.Times != 2 || again.First != raised.First || again.Since.Before(cleared.Cleared) {
		t.Errorf("raised again: %#v", again)
	}

	for i := range 2 * maxCleared {
		j.Add(Event{Type: TypeFindingCleared, Finding: &Finding{ID: strconv.Itoa(i)}})
	}
	if status, _ := j.Status(); len(status.Findings) != maxCleared+1 || status.Findings[0].ID != "a" {
		t.Errorf("%d findings are kept, of which the first is %q", len(status.Findings), status.Findings[0].ID)
	}
}
