package findings

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/runmode/internal/activity"
)

const (
	// An operator that rests for less than promptly between two writes was not waiting for a timer. A busy machine only makes rests longer.
	promptly = 250 * time.Millisecond
	// longRest ends a run of writes. One that is shorter, and not prompt, halves it.
	longRest = 900 * time.Millisecond
	// A loop is a run of loopWrites over loopTime, beyond what the operator's input accounts for.
	loopWrites = 50
	loopTime   = 5 * time.Second
	// Where many objects share a loop, each gets few of its writes. A run of slowWrites over slowTime is then enough.
	slowWrites = 10
	slowTime   = 10 * time.Second
	// writesPerInput is how many writes each change by somebody else, each new object and each custom resource may rightly cause.
	writesPerInput = 2
	// samples is how many diffs are looked at to find the field.
	samples = 8
	// forgetRun is when an object that is no longer written is forgotten.
	forgetRun = time.Minute
)

// loops finds hot loops: an operator that changes an object again and again with no rest, and with nothing to answer but its own writes.
type loops struct {
	board *board
	// describe puts a change into words.
	describe        func(control.Change) string
	customResources func() int

	runs map[event.ObjectRef]*run
	// totals only grow. A run compares them with what they were.
	totals
	busyUntil time.Time
	// paces is by kind, since each has a client of its own.
	paces map[string]*pace
}

type totals struct {
	// inputs counts changes by others, and objects that the operator has created.
	inputs int
	// repeats counts the writes to objects that had been written before, and busy is the time that those took.
	repeats int
	busy    time.Duration
}

// run is the writes that changed one object, each promptly after the last.
type run struct {
	writes      int
	began, last time.Time
	atStart     totals
	busyAtLast  time.Duration
	// fields counts the sampled writes that changed each.
	fields  map[string]*field
	sampled int
	// id is the finding's, once there is one.
	id string
}

type field struct {
	count int
	last  control.Change
}

func (l *loops) edited(edit *activity.Step) {
	l.inputs++
	// What another controller makes of each write to a child, such as a Deployment's new status, is part of that child's loop.
	if r := l.runs[edit.Object]; r != nil && edit.Object != edit.Owner {
		r.atStart.inputs++
	}
}

func (l *loops) wrote(w *activity.Step) {
	r := l.runs[w.Object]
	if r == nil {
		if w.Changed {
			if w.Verb == "create" {
				l.inputs++
			}
			l.restart(w)
		}
		return
	}
	// While many objects loop, each waits for the others, and for the rate limit. That is no rest.
	if l.heldBack(w) {
		l.busy += min(max(w.Start.Sub(l.busyUntil), 0), promptly)
	}
	gap := w.Start.Sub(r.last)
	rest := gap - (l.busy - r.busyAtLast)
	l.busy += max(min(w.End.Sub(w.Start), w.End.Sub(l.busyUntil)), 0)
	l.busyUntil = w.End
	switch {
	case !w.Changed:
		return
	case rest < max(promptly, gap/4):
		r.writes++
	case rest < longRest:
		r.writes /= 2
	default:
		l.restart(w)
		return
	}
	l.repeats++
	r.last, r.busyAtLast = w.End, l.busy
	l.judge(r, w, max(grace, 3*gap))
}

func (l *loops) heldBack(w *activity.Step) bool {
	if l.paces[w.Object.Kind] == nil {
		l.paces[w.Object.Kind] = &pace{}
	}
	return l.paces[w.Object.Kind].next(w.Start)
}

func (l *loops) restart(w *activity.Step) {
	l.runs[w.Object] = &run{writes: 1, began: w.End, last: w.End, atStart: l.totals, busyAtLast: l.busy}
}

// judge keeps a loop's finding in doubt, so that it is cleared once the writes have stopped for wait.
func (l *loops) judge(r *run, w *activity.Step, wait time.Duration) {
	if r.writes < samples {
		return
	}
	if l.board.open[r.id] != nil {
		l.board.doubt(r.id, w.End, wait)
		return
	}
	prefix := fmt.Sprintf("%s/%s.%s/", event.HotLoop, w.Object.Kind, w.Object.Group)
	// After a restart the same loop needs a while to be known again. Its finding stays meanwhile.
	for id := range l.board.open {
		if strings.HasPrefix(id, prefix) {
			l.board.doubt(id, w.End, wait)
		}
	}
	explained := writesPerInput * (l.inputs - r.atStart.inputs + l.customResources())
	lasted := w.End.Sub(r.began)
	long := r.writes >= loopWrites && lasted >= loopTime || r.writes >= slowWrites && lasted >= slowTime
	if !long || l.repeats-r.atStart.repeats < loopWrites+explained {
		return
	}
	r.sample(w)
	if r.sampled < samples {
		return
	}
	f := l.finding(r, w)
	f.ID = prefix + digest(f.ID)
	r.id, r.fields, r.sampled = f.ID, nil, 0
	l.board.raise(f)
	l.board.doubt(f.ID, w.End, wait)
}

// existence stands for the field of an object that is deleted and created again.
const existence = "(existence)"

var listIndex = regexp.MustCompile(`\[\d+\]`)

func (r *run) sample(w *activity.Step) {
	changes := w.Diff().Changes
	if w.Verb == "create" || w.Verb == "delete" {
		changes = []control.Change{{Path: existence}}
	}
	if r.fields == nil {
		r.fields = map[string]*field{}
	}
	r.sampled++
	byPath := map[string]control.Change{}
	for _, change := range changes {
		byPath[listIndex.ReplaceAllString(change.Path, "[]")] = change
	}
	for path, change := range byPath {
		if r.fields[path] == nil {
			r.fields[path] = &field{}
		}
		r.fields[path].count++
		r.fields[path].last = change
	}
}

// finding has the field as its ID.
func (l *loops) finding(r *run, w *activity.Step) event.Finding {
	paths := slices.SortedFunc(maps.Keys(r.fields), func(a, b string) int {
		return cmp.Or(r.fields[b].count-r.fields[a].count, cmp.Compare(a, b))
	})
	f := event.Finding{
		Kind: event.HotLoop, Object: w.Object, Summary: fmt.Sprintf("hot loop on %s", w.Object),
		Evidence: []string{fmt.Sprintf("%d writes in %s, with no rest and no edit by anybody else to account for them.",
			r.writes, w.End.Sub(r.began).Round(time.Second))},
		Fix: "each write wakes the next reconcile. Leave the value as it is unless something has really changed, and write only if the object differs.",
	}
	if w.Owner != w.Object && w.Owner.Name != "" {
		f.Evidence = append(f.Evidence, fmt.Sprintf("It belongs to %s.", w.Owner))
	}
	switch {
	case len(paths) == 0:
		f.Summary += ": it is written again and again"
	case paths[0] == existence:
		f.ID, f.Summary = existence, f.Summary+": it is deleted and created again and again"
		f.Fix = "the reconcile takes the object that it has just created for a wrong one. Compare only the fields that it sets, as the server adds defaults."
	case r.fields[paths[0]].count == 1:
		f.Summary += ": each write changes another field"
		f.Evidence = append(f.Evidence, l.describe(r.fields[paths[0]].last))
	default:
		f.ID, f.Summary = paths[0], fmt.Sprintf("%s: %s keeps changing", f.Summary, paths[0])
		for _, path := range paths[:min(len(paths), 3)] {
			f.Evidence = append(f.Evidence, l.describe(r.fields[path].last))
		}
	}
	return f
}

func (l *loops) tick(now time.Time) {
	maps.DeleteFunc(l.runs, func(_ event.ObjectRef, r *run) bool { return now.Sub(r.last) > forgetRun })
}
