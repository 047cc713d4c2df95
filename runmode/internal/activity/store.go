package activity

import (
	"container/list"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	// maxBytes bounds one operator's store. A snapshot is counted for each step that holds it, so the real size is smaller.
	maxBytes = 64 << 20
	// overhead is about what a record or a step takes beside its snapshots.
	overhead = 1 << 10
	// An object keeps its firstSteps, which show how it began, and its newest.
	maxSteps       = 200
	firstSteps     = 20
	maxObjectBytes = maxBytes / 8
)

type key struct {
	schema.GroupResource
	namespace, name string
}

// record is what is known of one object.
type record struct {
	key  key
	kind string
	// last is the newest copy. It stays when the object is gone, so that an older copy that comes late is known for one.
	last *snapshot
	gone bool
	// steps includes those of its children. dropped counts those that did not fit.
	steps   []*Step
	dropped int
	// writing counts the operator's writes that are under way. What its watches say meanwhile is held, as that may be their echo.
	writing int
	held    []sight

	bytes int
	place *list.Element
}

type sight struct {
	*snapshot
	removed bool
}

// current is nil for an object that is gone, or has not been seen.
func (r *record) current() *snapshot {
	if r.gone {
		return nil
	}
	return r.last
}

// store holds records, and forgets the one that was used longest ago when it is full.
type store struct {
	records map[key]*record
	order   list.List
	bytes   int
	// counts has the number of records of each resource.
	counts map[schema.GroupResource]int
	forgot bool
}

func newStore() *store {
	return &store{records: map[key]*record{}, counts: map[schema.GroupResource]int{}}
}

// use returns an object's record, which it makes if need be.
func (s *store) use(k key) *record {
	r := s.records[k]
	if r == nil {
		r = &record{key: k}
		r.place = s.order.PushFront(r)
		s.records[k] = r
		s.counts[k.GroupResource]++
		s.grow(r, overhead)
	}
	s.order.MoveToFront(r.place)
	return r
}

func (s *store) setLast(r *record, last *snapshot) {
	s.grow(r, last.size()-r.last.size())
	r.last, r.kind, r.gone = last, last.Kind, false
}

func (s *store) addStep(r *record, step *Step) {
	r.steps = append(r.steps, step)
	s.grow(r, step.size())
	for len(r.steps) > maxSteps || r.bytes > maxObjectBytes && len(r.steps) > 1 {
		i := min(firstSteps, (len(r.steps)-1)/2)
		// A hot loop would otherwise push out the few edits.
		i += max(slices.IndexFunc(r.steps[i:len(r.steps)-1], func(s *Step) bool { return s.Code != 0 }), 0)
		s.grow(r, -r.steps[i].size())
		r.steps = slices.Delete(r.steps, i, i+1)
		r.dropped++
	}
}

func (s *store) grow(r *record, bytes int) {
	r.bytes += bytes
	s.bytes += bytes
}

// trim comes after a change, so that no record goes while it is being worked on.
func (s *store) trim() {
	for s.bytes > maxBytes {
		r := s.order.Remove(s.order.Back()).(*record)
		delete(s.records, r.key)
		s.counts[r.key.GroupResource]--
		s.bytes -= r.bytes
		s.forgot = true
	}
}
