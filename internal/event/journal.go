package event

import (
	"context"
	"slices"
	"sync"
	"time"
)

// These bound each lane of a journal.
const (
	maxEvents = 20_000
	maxBytes  = 8 << 20
)

// Journal keeps the newest events, and the status that all events add up to.
// It is safe for concurrent use, and adding never waits for a reader.
type Journal struct {
	// Secrets are masked in the free text of every event.
	Secrets Secrets

	mu   sync.Mutex
	last int
	// lanes has each process's output under its name, and all other events under "".
	// So a flood from one process pushes out nothing but its own lines.
	lanes  map[string]*lane
	status Status
	// added and changed are closed at the next event, and at the next change of status.
	added, changed signal
}

// NewJournal returns an empty journal.
func NewJournal() *Journal {
	return &Journal{
		lanes:  map[string]*lane{"": {}},
		status: Status{Environments: []Environment{}, Resources: []Resource{}, Findings: []Finding{}, Denials: []Denial{}},
	}
}

// Add records an event and returns its number.
func (j *Journal) Add(e Event) int {
	e = j.masked(e)
	name := ""
	if e.Type == TypeLog {
		name = e.Resource
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.last++
	e.Version, e.Seq, e.Time = Version, j.last, time.Now()
	if e.Finding != nil {
		e.Finding = j.status.dated(e)
	}
	if j.lanes[name] == nil {
		j.lanes[name] = &lane{}
	}
	j.lanes[name].add(e)
	j.added.fire()
	j.status = j.status.with(e)
	if j.status.Seq == e.Seq {
		j.changed.fire()
	}
	return e.Seq
}

// masked leaves names and addresses alone, which views use to act on a resource.
func (j *Journal) masked(e Event) Event {
	e.Text = j.Secrets.Mask(e.Text)
	if e.Status != nil {
		status := *e.Status
		status.Message = j.Secrets.Mask(status.Message)
		e.Status = &status
	}
	if e.Finding != nil {
		e.Finding = e.Finding.masked(&j.Secrets)
	}
	if e.Step != nil {
		step := *e.Step
		step.Detail = j.Secrets.Mask(step.Detail)
		e.Step = &step
	}
	return e
}

// Since returns the kept events that came after the one numbered seq, and a channel that is closed when another comes.
func (j *Journal) Since(seq int) (events []Event, added <-chan struct{}) {
	j.mu.Lock()
	for _, l := range j.lanes {
		events = append(events, l.since(seq)...)
	}
	added = j.added.next()
	j.mu.Unlock()
	slices.SortFunc(events, func(a, b Event) int { return a.Seq - b.Seq })
	return events, added
}

// Own returns the kept events other than the processes' output.
func (j *Journal) Own() []Event {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.lanes[""].events)
}

// Status returns the present status, and a channel that is closed when it changes.
func (j *Journal) Status() (status Status, changed <-chan struct{}) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.status, j.changed.next()
}

// Await returns the first status that satisfies done. If ctx ends first, it returns the last status with an error.
func (j *Journal) Await(ctx context.Context, done func(Status) bool) (Status, error) {
	for {
		status, changed := j.Status()
		if done(status) {
			return status, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return status, context.Cause(ctx)
		}
	}
}

// signal wakes all who wait for something to happen next. It needs its owner's lock.
type signal struct{ waiting chan struct{} }

func (s *signal) next() <-chan struct{} {
	if s.waiting == nil {
		s.waiting = make(chan struct{})
	}
	return s.waiting
}

func (s *signal) fire() {
	if s.waiting != nil {
		close(s.waiting)
		s.waiting = nil
	}
}

// lane is a queue of events that drops its oldest.
type lane struct {
	events []Event
	bytes  int
}

func (l *lane) add(e Event) {
	l.events = append(l.events, e)
	l.bytes += size(e)
	for len(l.events) > 1 && (len(l.events) > maxEvents || l.bytes > maxBytes) {
		l.bytes -= size(l.events[0])
		l.events[0] = Event{}
		l.events = l.events[1:]
	}
}

func (l *lane) since(seq int) []Event {
	start, _ := slices.BinarySearchFunc(l.events, seq+1, func(e Event, seq int) int { return e.Seq - seq })
	return l.events[start:]
}

func size(e Event) int {
	if e.Status != nil {
		return len(e.Status.Message)
	}
	if e.Finding != nil {
		return len(e.Finding.String())
	}
	return len(e.Text)
}
