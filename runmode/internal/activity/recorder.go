// Package activity records what an operator reads and writes, as an observer of its API proxy. It makes no request
// of its own: it knows of other people's edits from the operator's watches. Its memory is bounded, and holds no Secret's data.
package activity

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/runmode/internal/apiproxy"
)

// Listener is told what a Recorder sees. It is called from many goroutines, and the operator waits for it.
type Listener interface {
	// Called is told of each request that the API server has answered.
	Called(Call)
	// Edited is told of each change by somebody else that the operator has read.
	Edited(*Step)
}

// Listeners tells each in turn.
type Listeners []Listener

// Called implements Listener.
func (all Listeners) Called(call Call) {
	for _, l := range all {
		l.Called(call)
	}
}

// Edited implements Listener.
func (all Listeners) Edited(edit *Step) {
	for _, l := range all {
		l.Edited(edit)
	}
}

// Call is a request and what came of it.
type Call struct {
	Request *apiproxy.Request
	Code    int
	// For is the custom resource of the operator's that the request was made for, if that is known. For a list or a watch it has no name.
	For event.ObjectRef
	// Write is nil unless the request tried to change an object. Leases, Events, reviews and dry runs do not count.
	Write *Step
}

// Recorder fills a History.
type Recorder struct {
	History  *History
	Listener Listener
}

// Observe is an apiproxy.Observer.
func (r Recorder) Observe(req *apiproxy.Request, send apiproxy.Send) (resp *http.Response, err error) {
	call := Call{Request: req}
	if req.Writes() && aboutObjects(req) && req.Verb != "deletecollection" && !req.HTTP.URL.Query().Has("dryRun") {
		resp, call.Write, err = r.write(req, send)
	} else {
		resp, err = send()
	}
	if err != nil {
		return nil, err
	}
	call.Code = resp.StatusCode
	switch {
	case call.Write != nil:
		call.For = call.Write.Owner
	case req.Resource == "events" && req.Verb == "create":
		call.For = subjectOf(req.Body)
	case !req.Writes() && aboutObjects(req) && req.Subresource == "" && resp.StatusCode == http.StatusOK:
		call.For = r.read(req, resp)
	}
	r.Listener.Called(call)
	return resp, nil
}

// aboutObjects leaves out what is only noise in a timeline, and the reviews, which hold tokens.
func aboutObjects(req *apiproxy.Request) bool {
	groups := []string{"coordination.k8s.io", "events.k8s.io", "authentication.k8s.io", "authorization.k8s.io"}
	isEvent := req.APIGroup == "" && req.Resource == "events"
	return req.IsResourceRequest && !req.Connects() && !isEvent && !slices.Contains(groups, req.APIGroup)
}

func resourceOf(req *apiproxy.Request) schema.GroupResource {
	return schema.GroupResource{Group: req.APIGroup, Resource: req.Resource}
}

func (r Recorder) read(req *apiproxy.Request, resp *http.Response) (kind event.ObjectRef) {
	resource, byName := resourceOf(req), req.Verb == "get" && req.HTTP.Method == http.MethodGet
	seen := func(data []byte, removed bool) {
		s := parse(data)
		if s == nil || s.Metadata.Name == "" {
			return
		}
		if edit := r.History.see(resource, sight{s, removed}, byName); edit != nil {
			r.Listener.Edited(edit)
		}
	}
	own := r.History.ownKind(resource)
	switch {
	case byName:
		seen(peekAnswer(resp), false)
	case req.Verb == "watch":
		tap(resp, readWatch(resp.Header.Get("Content-Type"), seen))
	case own != "":
		tap(resp, readList(seen))
	}
	if byName || own == "" {
		return event.ObjectRef{}
	}
	return event.ObjectRef{Group: req.APIGroup, Kind: own}
}

func (r Recorder) write(req *apiproxy.Request, send apiproxy.Send) (*http.Response, *Step, error) {
	k := key{resourceOf(req), req.Namespace, req.Name}
	if k.GroupResource == (schema.GroupResource{Resource: "namespaces"}) {
		k.namespace = ""
	}
	// A create has its name in its body, or gets one from the server.
	named := k.name != ""
	if named {
		r.History.begin(k)
	}
	step := &Step{Start: time.Now(), Verb: req.Verb, Subresource: req.Subresource}
	agent, _, _ := strings.Cut(req.HTTP.UserAgent(), "/")
	step.manager = cmp.Or(req.HTTP.URL.Query().Get("fieldManager"), agent)
	if strings.HasPrefix(req.HTTP.Header.Get("Content-Type"), "application/apply-patch") {
		step.Verb = "apply"
	}
	resp, err := send()
	if err != nil {
		if named {
			r.edited(r.History.end(k, named, nil, nil, nil))
		}
		return nil, nil, err
	}
	body := peekAnswer(resp)
	step.End, step.Code = time.Now(), resp.StatusCode
	var sent, answer *snapshot
	// Any other subresource has a kind of its own, and may be a credential.
	whole := req.Subresource == "" || req.Subresource == "status"
	if step.Succeeded() {
		step.Pruned = prunedFields(req, resp)
	} else {
		step.Problem = problemOf(req, step.Code, body)
	}
	if whole && step.Succeeded() {
		answer = parse(body)
	} else if whole && req.Verb != "delete" {
		sent = parse(req.Body)
	}
	if s := cmp.Or(answer, sent); s != nil && !named {
		k.name = s.Metadata.Name
	}
	if answer != nil && answer.partial() {
		answer = nil
	}
	if sent != nil {
		sent.Metadata.Namespace = k.namespace
	}
	r.edited(r.History.end(k, named, step, sent, answer))
	return resp, step, nil
}

func (r Recorder) edited(edits []*Step) {
	for _, edit := range edits {
		r.Listener.Edited(edit)
	}
}
