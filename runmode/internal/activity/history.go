package activity

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operatorhost/operatorhost/internal/event"
)

const (
	// maxHeld bounds what is held back during the writes to one object.
	maxHeld = 16
	// maxOwners bounds the walk up an object's owners, which may form a cycle.
	maxOwners = 8
)

// Kind is one of an operator's CRDs.
type Kind struct {
	schema.GroupResource
	Kind       string
	Namespaced bool
}

// History is what one operator has seen and done, by object. It is safe for concurrent use.
type History struct {
	began time.Time

	mu    sync.Mutex
	kinds []Kind
	store *store
}

// NewHistory returns an empty one.
func NewHistory() *History { return &History{began: time.Now(), store: newStore()} }

// SetKinds says which kinds are the operator's own.
func (h *History) SetKinds(kinds []Kind) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.kinds = kinds
}

// Reset forgets every object.
func (h *History) Reset() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.store = newStore()
}

// ownKind returns the kind of one of the operator's own resources, or "".
func (h *History) ownKind(resource schema.GroupResource) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.kindOf(resource)
}

func (h *History) kindOf(resource schema.GroupResource) string {
	if i := slices.IndexFunc(h.kinds, func(k Kind) bool { return k.GroupResource == resource }); i >= 0 {
		return h.kinds[i].Kind
	}
	return ""
}

// see takes in an object that the operator has read, and returns the edit that it shows, or nil. Unless the
// operator asked for it by name, it is kept only if it is a custom resource, belongs to one or has been written.
func (h *History) see(resource schema.GroupResource, s sight, byName bool) *Step {
	h.mu.Lock()
	defer h.mu.Unlock()
	defer h.store.trim()
	k := key{resource, s.Metadata.Namespace, s.Metadata.Name}
	_, owned := h.ownerOf(s.snapshot)
	// A watch of metadata alone echoes the operator's own writes too.
	if r := h.store.records[k]; r != nil && s.partial() {
		if r.writing > 0 || !s.newerThan(r.last) {
			return nil
		}
		return &Step{End: time.Now(), Verb: "update", Object: h.ref(r)}
	}
	if s.partial() || !byName && !owned && h.store.records[k] == nil && h.kindOf(resource) == "" {
		return &Step{End: time.Now(), Verb: "update", Object: event.ObjectRef{Group: k.Group, Kind: s.Kind, Namespace: k.namespace, Name: k.name}}
	}
	r := h.store.use(k)
	if !s.removed && !s.newerThan(r.last) {
		return nil
	}
	s.snapshot = s.safe()
	if r.writing > 0 && len(r.held) < maxHeld {
		r.held = append(r.held, s)
		return nil
	}
	return h.edit(r, s, time.Now())
}

func (h *History) edit(r *record, s sight, at time.Time) *Step {
	before := r.current()
	if before != nil && before.Metadata.UID != s.Metadata.UID {
		before = nil
	}
	if !s.newerThan(r.last) && (!s.removed || before == nil) {
		return nil
	}
	step := &Step{End: at, Verb: "update", Changed: true, before: before, after: s.snapshot}
	switch {
	case s.removed:
		step.Verb, step.before, step.after = Removed, nil, nil
	case before == nil && s.Metadata.Created.Time.Before(h.began.Truncate(time.Second)):
		step.Verb = Found
	case before == nil:
		step.Verb = "create"
	case before.Metadata.Deleting == nil && s.Metadata.Deleting != nil:
		step.Verb = "delete"
	}
	h.store.setLast(r, s.snapshot)
	r.gone, step.Object = s.removed, h.ref(r)
	if h.kindOf(r.key.GroupResource) != "" {
		step.Owner = step.Object
		h.store.addStep(r, step)
	}
	return step
}

// begin is called before a write to an object is sent, and end after it.
func (h *History) begin(k key) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.store.use(k).writing++
}

// end completes a write's step, and returns the edits that were held back. The answer and what was sent may be nil, and so may the step.
func (h *History) end(k key, begun bool, step *Step, sent, answer *snapshot) (edits []*Step) {
	h.mu.Lock()
	defer h.mu.Unlock()
	defer h.store.trim()
	r := h.store.use(k)
	if begun {
		r.writing = max(r.writing-1, 0)
	}
	held := r.held
	r.held = nil
	for len(held) > 0 && answer != nil && answer.newerThan(held[0].snapshot) {
		// The answer shows that this edit came before the write, however late its news did.
		edits = append(edits, h.edit(r, held[0], step.Start))
		held = held[1:]
	}
	if step != nil {
		h.write(r, step, sent, answer)
	}
	for _, s := range held {
		edits = append(edits, h.edit(r, s, time.Now()))
	}
	return slices.DeleteFunc(edits, func(s *Step) bool { return s == nil })
}

func (h *History) write(r *record, step *Step, sent, answer *snapshot) {
	step.Changed = step.Succeeded()
	if answer != nil {
		step.after = answer.safe()
		switch before := r.current(); {
		case step.Verb == "create":
		case answer.newerThan(r.last):
			step.before = before
		case before != nil && !before.newerThan(answer):
			// The write that removes the last finalizer is answered with the old resourceVersion.
			step.before, step.Changed = before, !slices.Equal(before.Metadata.Finalizers, answer.Metadata.Finalizers)
		}
		if answer.newerThan(r.last) {
			h.store.setLast(r, step.after)
		}
	}
	if r.kind == "" && sent != nil {
		r.kind = sent.Kind
	}
	step.Object = h.ref(r)
	chain := []*record{r}
	for s := cmp.Or(r.last, sent); s != nil && len(chain) < maxOwners; s = chain[len(chain)-1].last {
		k, owned := h.ownerOf(s)
		if !owned || slices.Contains(chain, h.store.records[k]) {
			break
		}
		chain = append(chain, h.store.use(k))
	}
	if i := slices.IndexFunc(chain, func(r *record) bool { return h.kindOf(r.key.GroupResource) != "" }); i >= 0 {
		step.Owner = h.ref(chain[i])
	}
	for _, r := range chain {
		h.store.addStep(r, step)
	}
}

// ownerOf returns the first of an object's owners that is a custom resource of the operator's.
func (h *History) ownerOf(s *snapshot) (key, bool) {
	for _, owner := range s.Metadata.Owners {
		group := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).Group
		for _, kind := range h.kinds {
			if kind.Kind != owner.Kind || kind.Group != group {
				continue
			}
			if kind.Namespaced {
				return key{kind.GroupResource, s.Metadata.Namespace, owner.Name}, true
			}
			return key{kind.GroupResource, "", owner.Name}, true
		}
	}
	return key{}, false
}

// ref has the resource in place of a kind that has not been seen.
func (h *History) ref(r *record) event.ObjectRef {
	kind := cmp.Or(h.kindOf(r.key.GroupResource), r.kind, r.key.Resource)
	return event.ObjectRef{Group: r.key.Group, Kind: kind, Namespace: r.key.namespace, Name: r.key.name}
}

// CustomResources counts those that are known.
func (h *History) CustomResources() (count int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, kind := range h.kinds {
		count += h.store.counts[kind.GroupResource]
	}
	return count
}

// Resolve completes the name of a custom resource, which may lack its kind. It also returns the finalizers that hold it, if it is being deleted.
func (h *History) Resolve(ref event.ObjectRef) (_ event.ObjectRef, finalizers []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	var found []*record
	for _, kind := range h.kinds {
		r := h.store.records[key{kind.GroupResource, ref.Namespace, ref.Name}]
		if r != nil && r.current() != nil && (ref.Kind == "" || ref.Kind == kind.Kind && ref.Group == kind.Group) {
			found = append(found, r)
		}
	}
	if len(found) != 1 {
		return ref, nil
	}
	if metadata := found[0].last.Metadata; metadata.Deleting != nil {
		finalizers = metadata.Finalizers
	}
	return h.ref(found[0]), finalizers
}

// Past is what a history has of one object.
type Past struct {
	Namespace string
	Steps     []*Step
	// Dropped counts the steps that did not fit.
	Dropped int
}

// Of returns the pasts of the objects of a name, in any namespace. It also says whether any object has been forgotten.
func (h *History) Of(resource schema.GroupResource, name string) (pasts []Past, forgot bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for k, r := range h.store.records {
		if k.GroupResource == resource && k.name == name && len(r.steps) > 0 {
			pasts = append(pasts, Past{Namespace: k.namespace, Steps: slices.Clone(r.steps), Dropped: r.dropped})
		}
	}
	slices.SortFunc(pasts, func(a, b Past) int { return strings.Compare(a.Namespace, b.Namespace) })
	return pasts, h.store.forgot
}
