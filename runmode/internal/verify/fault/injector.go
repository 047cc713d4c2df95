// Package fault disturbs an operator's requests, as an observer of its API proxy.
package fault

import (
	"maps"
	"net/http"
	"path"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/runmode/internal/activity"
	"github.com/operatorhost/operatorhost/runmode/internal/apiproxy"
)

// Write is a request of the operator to change an object.
type Write struct {
	Verb                         string
	Resource                     schema.GroupVersionResource
	Subresource, Namespace, Name string
	// Conditional says that the request names the version that it expects, and so can meet a conflict.
	Conditional bool
	// The rest is known once the write has succeeded. Owner is the custom resource that it was for, if an owner reference shows that.
	Object, Owner event.ObjectRef
	At            time.Time
}

// Injector holds the one fault that is armed, and keeps what the operator has done since Reset. It is safe for concurrent use.
type Injector struct {
	mu sync.Mutex
	// fault is nil while the operator is left alone.
	fault apiproxy.Observer
	// fired is when it was injected, or zero.
	fired time.Time
	// frozen holds each write of the present process until that ends.
	frozen bool
	// delay may be nil. It says how late the events of a resource come.
	delay func(schema.GroupResource) time.Duration

	// writes are those that changed something. underWay has the place among them, or -1, of each request that is not answered yet.
	writes   []Write
	underWay map[*apiproxy.Request]int
	// asked and watched are of the present process. lastNew is when it last asked for something for the first time.
	asked   map[string]bool
	watched map[schema.GroupResource]bool
	lastNew time.Time
	dialled string
}

// New returns one with no fault.
func New() *Injector {
	i := &Injector{underWay: map[*apiproxy.Request]int{}}
	i.Reset()
	i.NewProcess()
	return i
}

// Reset removes the fault, and forgets the writes.
func (i *Injector) Reset() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.fault, i.fired, i.delay, i.writes, i.dialled = nil, time.Time{}, nil, nil, ""
	for req := range i.underWay {
		i.underWay[req] = -1
	}
}

// NewProcess is called between two of the operator's processes.
func (i *Injector) NewProcess() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.frozen, i.asked, i.watched, i.lastNew = false, map[string]bool{}, map[schema.GroupResource]bool{}, time.Now()
}

// Observe is an apiproxy.Observer. It must come before the activity.Recorder that has the Injector for a listener.
func (i *Injector) Observe(req *apiproxy.Request, send apiproxy.Send) (*http.Response, error) {
	fault, frozen := i.begin(req)
	defer i.end(req)
	switch {
	case req.Verb == "watch":
		return i.watch(req, send)
	case frozen && req.Writes():
		return hold(req)
	case fault != nil && req.Writes():
		return fault(req, send)
	}
	return send()
}

func (i *Injector) begin(req *apiproxy.Request) (fault apiproxy.Observer, frozen bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if what := req.Verb + " " + req.Path; !i.asked[what] && req.Resource != "events" {
		i.asked[what], i.lastNew = true, time.Now()
	}
	switch {
	case req.Verb == "watch":
		i.watched[resourceOf(req).GroupResource()] = true
	case req.Connects():
		i.dialled = path.Join(req.Resource, req.Name, req.Subresource)
	case req.Writes():
		i.underWay[req] = -1
	}
	return i.fault, i.frozen
}

func (i *Injector) end(req *apiproxy.Request) {
	i.mu.Lock()
	defer i.mu.Unlock()
	delete(i.underWay, req)
}

// Called implements activity.Listener.
func (i *Injector) Called(call activity.Call) {
	if call.Write == nil || !call.Write.Changed {
		return
	}
	w := writeOf(call.Request)
	w.Name, w.Object, w.Owner, w.At = call.Write.Object.Name, call.Write.Object, call.Write.Owner, call.Write.End
	i.mu.Lock()
	defer i.mu.Unlock()
	i.underWay[call.Request] = len(i.writes)
	i.writes = append(i.writes, w)
}

// Edited implements activity.Listener.
func (*Injector) Edited(*activity.Step) {}

// Dialled notes that the operator has tried to reach a pod or a Service.
func (i *Injector) Dialled(target string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.dialled = target
}

// Seen is what an operator has done.
type Seen struct {
	// Writes are those that changed something, in the order of their answers.
	Writes []Write
	// Watched has the resources that its present process has watched.
	Watched []schema.GroupResource
	// LastNew is when that process last made a request that it had not made before.
	LastNew time.Time
	// Dialled is the last pod or Service that it has tried to reach, or empty.
	Dialled string
	// Fired is when the fault was injected, or zero.
	Fired time.Time
}

// Seen returns what the operator has done since Reset.
func (i *Injector) Seen() Seen {
	i.mu.Lock()
	defer i.mu.Unlock()
	return Seen{Writes: slices.Clip(i.writes), Watched: slices.Collect(maps.Keys(i.watched)), LastNew: i.lastNew, Dialled: i.dialled, Fired: i.fired}
}

// Fired reports whether the fault has been injected.
func (i *Injector) Fired() bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	return !i.fired.IsZero()
}

func resourceOf(req *apiproxy.Request) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: req.APIGroup, Version: req.APIVersion, Resource: req.Resource}
}
