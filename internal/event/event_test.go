package event

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestAFloodPushesOutOnlyItsOwnLines(t *testing.T) {
	j := NewJournal()
	j.Add(Event{Type: TypeWarning, Text: "kept"})
	j.Add(Event{Type: TypeLog, Resource: "quiet", Text: "kept"})
	var floods sync.WaitGroup
	for name, text := range map[string]string{"many": "x", "long": strings.Repeat("x", maxLine)} {
		floods.Go(func() {
			for range 2 * maxEvents {
				j.Add(Event{Type: TypeLog, Resource: name, Text: text})
			}
		})
	}
	floods.Wait()
	events, _ := j.Since(0)
	kept := map[string]int{}
	for _, e := range events {
		kept[e.Resource]++
	}
	if got, want := fmt.Sprint(kept), fmt.Sprint(map[string]int{"": 1, "quiet": 1, "many": maxEvents, "long": maxBytes / maxLine}); got != want {
		t.Errorf("kept %s, want %s", got, want)
	}
	if !slices.IsSortedFunc(events, func(a, b Event) int { return a.Seq - b.Seq }) {
		t.Error("the events are out of order")
	}
}

func TestStatusIsTheSumOfEvents(t *testing.T) {
	j := NewJournal()
	state := func(kind Kind, state State) Event {
		return Event{Type: TypeState, Status: &Resource{Name: "same", Kind: kind, State: state, Cluster: "a cluster"}}
	}
	for i, step := range []struct {
		event Event
		ready bool
	}{
		{state(KindOperator, Ready), false},
		{state(KindCluster, Ready), false},
		{Event{Type: TypeRun, Run: &Run{Phase: PhaseUp}}, true},
		{state(KindExternal, Unhealthy), true},
		{state(KindOperator, Building), false},
		{state(KindOperator, EditFailed), false},
		{state(KindOperator, Standby), false},
		{state(KindOperator, Unhealthy), false},
		{state(KindOperator, Stopped), true},
		{state(KindCluster, Unhealthy), false},
		{state(KindCluster, Ready), true},
		{Event{Type: TypeRun, Run: &Run{Phase: PhaseEnding}}, false},
	} {
		before, changed := j.Status()
		snapshot := fmt.Sprint(before)
		j.Add(step.event)
		<-changed
		if status, _ := j.Status(); status.Ready != step.ready {
			t.Errorf("after step %d, ready is %t", i, status.Ready)
		}
		if fmt.Sprint(before) != snapshot {
			t.Errorf("step %d changed a status that a reader holds", i)
		}
	}
	for _, operator := range []string{"a", "b"} {
		j.Add(Event{Type: TypeFinding, Finding: &Finding{Operator: operator, Refused: true, Denial: &Denial{Operator: operator}}})
	}
	j.Add(Event{Type: TypeFindingCleared, Finding: &Finding{Operator: "a"}})
	status, _ := j.Status()
	if len(status.Resources) != 3 || len(status.Environments) != 1 || !slices.Equal(status.Denials, []Denial{{Operator: "b"}}) {
		t.Errorf("the status is %+v", status)
	}
}

// Scripts read this form, so a change here needs a new Version.
func TestJSONForm(t *testing.T) {
	e := Event{
		Version: Version, Seq: 7, Time: time.Unix(0, 0).UTC(), Type: TypeState, Resource: "op",
		Status: &Resource{Name: "op", Kind: KindOperator, State: EditFailed, Message: "why", PID: 9, Restarts: 3, Reloads: 2, Crashes: 1},
	}
	const want = `{"version":1,"seq":7,"time":"1970-01-01T00:00:00Z","type":"state","resource":"op","status":{"name":"op","kind":"operator",` +
		`"state":"edit-failed","message":"why","probed":false,"pid":9,"restarts":3,"reloads":2,"crashes":1,"controllable":false}}`
	if got, _ := json.Marshal(e); string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestASecretThatEqualsANameMasksFreeTextOnly(t *testing.T) {
	j := NewJournal()
	j.Secrets.AddName("postgres")
	j.Secrets.Add("postgres")
	j.Secrets.Add("red")
	j.Add(Event{Type: TypeState, Resource: "postgres", Text: j.Secrets.Mask(`password="postgres"`), Status: &Resource{
		Name: "postgres", DependsOn: []string{"postgres"}, Endpoints: []Endpoint{{URL: "postgres://127.0.0.1:1"}},
		Message: `resource "postgres": postgres is wrong; start it with "apphost restart postgres"`,
	}})
	events, _ := j.Since(0)
	e := events[0]
	got := []string{e.Resource, e.Text, e.Status.Name, e.Status.DependsOn[0], e.Status.Endpoints[0].URL, e.Status.Message}
	want := []string{
		"postgres", `password="[redacted]"`, "postgres", "postgres", "postgres://127.0.0.1:1",
		`resource "postgres": [redacted] is wrong; start it with "apphost restart postgres"`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestASecretIsMaskedWhereverALongLineIsCut(t *testing.T) {
	const secret = "Zq9sEcr3tABCDEFGHIJKLMNOP"
	random := rand.New(rand.NewPCG(1, 2))
	var secrets Secrets
	secrets.Add(secret)
	for offset := -len(secret) - 2; offset <= 2; offset++ {
		var lines []string
		out := NewLines(&secrets, func(line string) { lines = append(lines, secrets.Mask(line)) })
		before, after := strings.Repeat(".", maxLine+offset), strings.Repeat(",", random.IntN(2)*maxLine)
		for text := before + secret + after + "\nlast"; text != ""; {
			n := min(len(text), 1+random.IntN(1<<random.IntN(18)))
			_, _ = out.Write([]byte(text[:n]))
			text = text[n:]
		}
		tail := out.Tail()
		if strings.Join(lines, "") != before+Mask+after+"last" || tail[len(tail)-1] != "last" {
			t.Fatalf("at %d, the output was changed or the secret shows: %q", offset, strings.Trim(strings.Join(lines, "|"), ".,"))
		}
		if slices.ContainsFunc(lines, func(line string) bool { return len(line) > maxLine+2*len(secret) }) {
			t.Fatalf("at %d, a line was not cut", offset)
		}
	}
}
