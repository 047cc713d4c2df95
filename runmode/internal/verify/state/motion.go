package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
)

const (
	// timerChanges is how often a field must change to be taken for one that a timer writes.
	timerChanges = 3
	// cycleChanges is how often an object must come or go, or roll its pods, to be taken for one that always will.
	cycleChanges = 6
)

// field is a path in the objects of one kind.
type field struct{ group, kind, path string }

// Timers has the fields that an operator at rest keeps writing. The zero value has none.
type Timers struct{ fields map[field]bool }

func (t *Timers) has(ref event.ObjectRef, path string) bool {
	return t.fields[field{ref.Group, ref.Kind, path}]
}

// place is a path of an object, or with no path the object itself.
type place struct {
	key
	path string
}

type moves struct {
	count int
	last  time.Time
	// harmless is false where a timer is no excuse: for an object that comes or goes, and for a pod template.
	harmless bool
}

// Motion follows the snapshots of one wait, and tells progress from what a timer writes.
type Motion struct {
	timers *Timers
	last   map[place][]string
	moves  map[place]*moves
}

// NewMotion takes the timers that are known, and adds to them in Rested.
func NewMotion(timers *Timers) *Motion { return &Motion{timers: timers, moves: map[place]*moves{}} }

// Moved reports whether a snapshot shows progress since the last.
func (m *Motion) Moved(s Snapshot, now time.Time) (moved bool) {
	values, templates := map[place][]string{}, map[place]bool{}
	for _, o := range s {
		k := key{o.Environment, o.ObjectRef}
		k.Name = cmp.Or(o.GenerateName, o.Name)
		values[place{key: k}] = append(values[place{key: k}], string(o.UID))
		for path, value := range o.Fields {
			p := place{k, path}
			if o.inTemplate(path) {
				value, templates[p] = o.template[path], true
			}
			values[p] = append(values[p], value...)
		}
	}
	last := m.last
	m.last = values
	if last == nil {
		return true
	}
	for p, value := range values {
		if !slices.Equal(value, last[p]) {
			moved = m.note(p, p.path != "" && !templates[p], now) || moved
		}
	}
	for p := range last {
		if values[p] == nil {
			moved = m.note(p, p.path != "", now) || moved
		}
	}
	return moved
}

func (m *Motion) note(p place, harmless bool, now time.Time) (progress bool) {
	if m.moves[p] == nil {
		m.moves[p] = &moves{harmless: harmless}
	}
	seen := m.moves[p]
	seen.count, seen.last = seen.count+1, now
	return !seen.harmless || seen.count <= timerChanges && !m.timers.has(p.ObjectRef, p.path)
}

// Rested ends a long wait. The fields that have gone on changing since the given time are timers.
func (m *Motion) Rested(since time.Time) {
	if m.timers.fields == nil {
		m.timers.fields = map[field]bool{}
	}
	for p, seen := range m.moves {
		if seen.harmless && seen.count > timerChanges && seen.last.After(since) {
			m.timers.fields[field{p.Group, p.Kind, p.path}] = true
		}
	}
}

// Cycle returns an object that has kept coming and going, or rolling its pods, since the given time. The path is empty for the former.
func (m *Motion) Cycle(since time.Time) (object event.ObjectRef, path string, found bool) {
	for p, seen := range m.moves {
		first := !found || p.String()+p.path < object.String()+path
		if first && !seen.harmless && seen.count >= cycleChanges && seen.last.After(since) {
			object, path, found = p.ObjectRef, p.path, true
		}
	}
	return object, path, found
}
