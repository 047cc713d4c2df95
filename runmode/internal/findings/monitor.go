// Package findings tells when an operator does something wrong, from its requests and its output. Each
// detector is a small state machine that is given the time, and a Monitor feeds them. docs/findings.md has the rules.
package findings

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/logs"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/runmode/internal/activity"
	"github.com/operatorhost/operatorhost/runmode/internal/apiproxy"
	"github.com/operatorhost/operatorhost/runmode/internal/rights"
)

const (
	tickInterval = 250 * time.Millisecond
	// maxText is how much of an error or a value a finding quotes.
	maxText = 400
)

// Monitor watches one operator, and adds its findings to the journal. It is an activity.Listener, and safe for concurrent use.
type Monitor struct {
	name    string
	journal *event.Journal
	history *activity.History
	now     func() time.Time

	mu       sync.Mutex
	board    *board
	loops    loops
	failures failures
	crashes  crashes
	kinds    missingKinds
	judge    judge
	// schemas and program are the digests of what was last installed and started.
	schemas, program string
}

// New returns the monitor of an operator. enforced says that it runs as its service account.
func New(name string, enforced bool, history *activity.History, report *progress.Resource) *Monitor {
	journal := report.Reporter().Journal()
	b := &board{open: map[string]*posted{}, emit: func(what event.Type, f event.Finding) {
		f.Operator = name
		report.Emit(event.Event{Type: what, Finding: &f})
	}}
	clip := func(text string) string { return journal.Secrets.Clip(text, maxText) }
	describe := func(c control.Change) string {
		c.From, c.To = clip(c.From), clip(c.To)
		return c.String()
	}
	return &Monitor{
		name: name, journal: journal, history: history, now: time.Now, board: b,
		loops:    loops{board: b, describe: describe, customResources: history.CustomResources, runs: map[event.ObjectRef]*run{}, paces: map[string]*pace{}},
		failures: failures{board: b, clip: clip, streaks: map[event.ObjectRef]*streak{}, objects: map[string]int{}},
		crashes:  crashes{board: b, clip: clip},
		kinds:    missingKinds{board: b, clip: clip, first: map[string]time.Time{}},
		judge:    newJudge(b, name, enforced),
	}
}

// Run clears what has been mended, until ctx ends.
func (m *Monitor) Run(ctx context.Context) {
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			status, _ := m.journal.Status()
			m.tick(working(status, m.name))
		case <-ctx.Done():
			return
		}
	}
}

// working reports whether the operator's silence means anything.
func working(status event.Status, name string) bool {
	operator, _ := status.Find(name)
	away := func(e event.Environment) bool { return e.Name == operator.Environment && e.State != event.Ready }
	running := operator.State == event.Ready || operator.State == event.Building || operator.State == event.EditFailed
	return running && !slices.ContainsFunc(status.Environments, away)
}

func (m *Monitor) tick(working bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := m.now()
	if !working {
		m.board.resumed = now
	}
	m.crashes.tick(now)
	m.loops.tick(now)
	m.failures.tick(now)
	m.board.tick(now)
}

// Installed takes the rights of the operator's pod and its namespace, and a digest of its CRDs. With no grants, no request is judged.
func (m *Monitor) Installed(grants rights.Grants, namespace, schemas string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.judge.setGrants(grants, namespace)
	if schemas != m.schemas {
		m.schemas = schemas
		m.doubtPruned()
	}
}

func (m *Monitor) doubtPruned() {
	for _, id := range m.board.ids(event.PrunedField) {
		m.board.doubt(id, m.now(), grace)
	}
}

// Starting comes before each process, with a digest of its program and settings, and the path of its Go module.
func (m *Monitor) Starting(program, module string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now, edited := m.now(), program != m.program
	m.program, m.board.resumed, m.crashes.module = program, now, module
	m.crashes.restarted(edited, now)
	m.failures.restarted(now)
	clear(m.loops.runs)
	clear(m.kinds.first)
	if edited {
		m.judge.edited(now)
		m.doubtPruned()
	}
}

// Exited takes the failure of a process that had been ready and that nobody had stopped, and its last lines.
func (m *Monitor) Exited(err error, tail []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.crashes.exited(err, strings.Join(tail[max(len(tail)-1, 0):], ""))
}

// Flush reports a panic that was the last thing printed.
func (m *Monitor) Flush() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.crashes.flush()
}

// Printed takes a line of the operator's output.
func (m *Monitor) Printed(line string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := m.now()
	if m.crashes.follows(line, now) || !mayBeTrouble(line) {
		return
	}
	entry := logs.Parse(line)
	m.kinds.printed(entry, now)
	if value, ok := entry.Panic(); ok {
		object, _ := m.history.Resolve(objectOf(entry))
		m.crashes.panicked(entry, value, object, now)
	} else if text, ok := entry.ReconcileError(); ok && !m.excused(text) {
		object, finalizers := m.history.Resolve(objectOf(entry))
		m.failures.failed(failure{object: object, finalizers: finalizers, text: text}, now)
	}
}

// mayBeTrouble saves parsing most lines. klog starts an error with E.
func mayBeTrouble(line string) bool {
	return strings.HasPrefix(line, "E") || strings.Contains(line, "rror") || strings.Contains(line, "ERROR") || strings.Contains(line, "panic")
}

func objectOf(entry logs.Entry) (ref event.ObjectRef) {
	if entry.Object == "" {
		return ref
	}
	ref.Group, ref.Kind = entry.Kind()
	ref.Name = entry.Object
	if namespace, name, ok := strings.Cut(entry.Object, "/"); ok {
		ref.Namespace, ref.Name = namespace, name
	}
	return ref
}

// excused reports whether a reconcile's error is part of normal work, is not the operator's fault, or has a finding of another kind.
func (m *Monitor) excused(text string) bool {
	refused := strings.Contains(text, `forbidden: User "`) && slices.ContainsFunc(m.board.ids(event.MissingRight), func(id string) bool {
		f := m.board.open[id]
		return f.Refused && strings.Contains(text, fmt.Sprintf("cannot %s resource %q", f.Denial.Verb, f.Denial.Resource))
	})
	conflict := strings.Contains(text, "the object has been modified")
	recovered := strings.HasPrefix(text, "panic: ") && len(m.board.ids(event.Crash)) > 0
	return refused || conflict || recovered || strings.Contains(text, apiproxy.NoAnswer)
}

// Called implements activity.Listener.
func (m *Monitor) Called(call activity.Call) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.judge.called(call)
	if w := call.Write; w != nil {
		m.loops.wrote(w)
		m.failures.stepped(w)
		for _, path := range w.Pruned {
			m.board.raise(prunedField(w, m.journal.Secrets.Mask(path)))
		}
	}
}

// Edited implements activity.Listener.
func (m *Monitor) Edited(edit *activity.Step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.loops.edited(edit)
	m.failures.stepped(edit)
}

// Refused takes a right for whose lack the API server has refused a request.
func (m *Monitor) Refused(right rights.Right) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.judge.refused(right)
}

// Open returns the findings that hold. Secrets are masked in them.
func (m *Monitor) Open() []event.Finding {
	status, _ := m.journal.Status()
	return slices.DeleteFunc(slices.Clone(status.Findings), func(f event.Finding) bool { return f.Operator != m.name || !f.Open() })
}

// Failing returns the last error of each reconcile that has failed several times, with no sign of a success since.
func (m *Monitor) Failing() (errs []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, s := range m.failures.streaks {
		if s.count > 1 && s.doubted.IsZero() {
			errs = append(errs, m.failures.clip(s.text))
		}
	}
	slices.Sort(errs)
	return errs
}

// Reset clears every finding, for an operator that begins anew in an empty cluster.
func (m *Monitor) Reset() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.crashes.flush()
	clear(m.failures.streaks)
	clear(m.failures.objects)
	clear(m.loops.runs)
	clear(m.judge.missing)
	for _, id := range slices.Sorted(maps.Keys(m.board.open)) {
		m.board.clear(id)
	}
}

// Unused returns the rights that no request has needed so far.
func (m *Monitor) Unused() []control.UnusedRight {
	m.mu.Lock()
	grants, used := m.judge.grants, slices.Collect(maps.Keys(m.judge.allowed))
	m.mu.Unlock()
	return grants.Unused(used)
}

// digest is for the part of an ID that comes from free text, which may hold a secret. IDs are not masked.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:6])
}
