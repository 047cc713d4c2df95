package findings

import (
	"maps"
	"slices"
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
)

const (
	// grace is how long an operator must run without showing a cause again, once that may have been mended.
	grace = 5 * time.Second
	// maxOpen bounds the findings of one operator.
	maxOpen = 200
)

// board holds the findings that are open, so that each is reported once.
type board struct {
	emit func(event.Type, event.Finding)
	open map[string]*posted
	// resumed is when the operator last began to work. Silence before that proves nothing.
	resumed time.Time
}

type posted struct {
	event.Finding
	// doubted is when something happened that may have mended it, or zero. It is cleared unless it is raised again within wait.
	doubted time.Time
	wait    time.Duration
}

// raise reports a finding, or confirms one that is open.
func (b *board) raise(f event.Finding) {
	if b.confirm(f.ID) || len(b.open) >= maxOpen {
		return
	}
	b.open[f.ID] = &posted{Finding: f}
	b.emit(event.TypeFinding, f)
}

// confirm says that a cause has been seen again, and reports whether its finding is open.
func (b *board) confirm(id string) bool {
	p := b.open[id]
	if p != nil {
		p.doubted = time.Time{}
	}
	return p != nil
}

func (b *board) clear(id string) {
	if p := b.open[id]; p != nil {
		delete(b.open, id)
		b.emit(event.TypeFindingCleared, p.Finding)
	}
}

// doubt has a finding cleared unless its cause is seen again within wait.
func (b *board) doubt(id string, now time.Time, wait time.Duration) {
	if p := b.open[id]; p != nil {
		p.doubted, p.wait = now, wait
	}
}

// ids returns those of the open findings of a kind.
func (b *board) ids(kind event.FindingKind) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(b.open)), func(id string) bool { return b.open[id].Kind != kind })
}

// quiet returns how long the operator has worked without a break since a moment.
func (b *board) quiet(since, now time.Time) time.Duration {
	return min(now.Sub(since), now.Sub(b.resumed))
}

func (b *board) tick(now time.Time) {
	for _, id := range slices.Sorted(maps.Keys(b.open)) {
		if p := b.open[id]; !p.doubted.IsZero() && b.quiet(p.doubted, now) >= p.wait {
			b.clear(id)
		}
	}
}
