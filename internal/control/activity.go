package control

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
)

// Query names an object as a user does.
type Query struct {
	// Kind is a kind, or a plural, singular or short name, in any case, with or without ".group". So a CRD's name will do.
	Kind string
	// Namespace may be empty if only one has an object of the name.
	Namespace, Name string
	// Operator may be empty if only one cluster has the object.
	Operator string
}

// Timeline is what happened to one object, and what "describe --json" prints.
type Timeline struct {
	Object event.ObjectRef `json:"object"`
	// Deleted says that the cluster no longer has the object.
	Deleted bool `json:"deleted"`
	// Findings are those that name the object, cleared ones included.
	Findings []event.Finding `json:"findings"`
	// Entries has the oldest first.
	Entries []Entry `json:"entries"`
	// Notes say what the timeline lacks, and why.
	Notes []string `json:"notes"`
}

// EntryType says what an Entry is, and so which of its fields are set.
type EntryType string

// The types.
const (
	// EntryEdit is a change by somebody other than the operator. It sets Verb, Changes and, if that is known, By.
	EntryEdit EntryType = "edit"
	// EntryWrite is a request of the operator that succeeded. It sets Verb, Object, Subresource, Code and Changes.
	EntryWrite EntryType = "write"
	// EntryConflict is a write that came too late, and EntryRefused one that failed otherwise. They set Text in place of Changes.
	EntryConflict EntryType = "conflict"
	EntryRefused  EntryType = "refused"
	// EntryEvent is a Kubernetes Event. It sets Level, Reason and Text.
	EntryEvent EntryType = "event"
	// EntryLog is a line that the operator logged about the object. It sets Level and Text.
	EntryLog EntryType = "log"
	// EntryTrace sets Trace, Seconds and Text, and Level if it failed.
	EntryTrace EntryType = "trace"
	// EntryFault is the moment at which verify injected a fault. It sets Text.
	EntryFault EntryType = "fault"
)

// Entry is one thing that happened.
type Entry struct {
	Time time.Time `json:"time"`
	Type EntryType `json:"type"`
	// By is the operator's name, an edit's field manager or an Event's source.
	By string `json:"by,omitempty"`
	// Verb is create, update, patch, apply or delete. An edit may also be "found", for an
	// object that was there before the run, or "removed", for one that is gone.
	Verb string `json:"verb,omitempty"`
	// Object is the timeline's own or one of its children.
	Object      event.ObjectRef `json:"object,omitzero"`
	Subresource string          `json:"subresource,omitempty"`
	// Code is the HTTP status of the answer.
	Code    int      `json:"code,omitempty"`
	Changes []Change `json:"changes,omitempty"`
	// Level is debug, info, warn or error.
	Level  string `json:"level,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Text is free text. For a write it says why there are no Changes, or that some are left out.
	Text    string  `json:"text,omitempty"`
	Trace   string  `json:"trace,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
	// Count is set if the entry stands for several alike, of which it is the last.
	Count int `json:"count,omitempty"`
}

// Change is one field of a diff. From and To are JSON, shortened if long, and empty where the field is absent.
type Change struct {
	Path string `json:"path"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

func (c Change) String() string {
	switch {
	case c.From == "":
		return "+ " + c.Path + ": " + c.To
	case c.To == "":
		return "- " + c.Path + ": " + c.From
	}
	return "~ " + c.Path + ": " + c.From + " -> " + c.To
}

// Rights is advice on one operator's roles.
type Rights struct {
	Operator string        `json:"operator"`
	Unused   []UnusedRight `json:"unused"`
	// NotChecked says why the operator's requests are not judged against its roles. It is empty if they are.
	NotChecked string `json:"notChecked,omitempty"`
}

// UnusedRight is the verbs that a role grants on one resource, and that no request of the run has needed.
type UnusedRight struct {
	// Role is its kind and name.
	Role  string `json:"role"`
	Group string `json:"group"`
	// Resource is a path for a rule about URLs.
	Resource string   `json:"resource"`
	Verbs    []string `json:"verbs"`
}

func (r Run) findings(w http.ResponseWriter, _ *http.Request) {
	status, _ := r.Journal.Status()
	writeJSON(w, status.Findings)
}

func (r Run) timeline(w http.ResponseWriter, req *http.Request) {
	timeline, err := r.Timeline(req.Context(), Query{
		Kind: req.FormValue("kind"), Namespace: req.FormValue("namespace"), Name: req.FormValue("name"), Operator: req.FormValue("operator"),
	})
	if err != nil {
		http.Error(w, r.Journal.Secrets.Mask(err.Error()), http.StatusConflict)
		return
	}
	writeJSON(w, timeline)
}

func (r Run) rights(w http.ResponseWriter, _ *http.Request) { writeJSON(w, r.Rights()) }

func writeJSON[T any](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value)
}

// Timeline asks what happened to one object.
func (c *Client) Timeline(ctx context.Context, q Query) (Timeline, error) {
	return get[Timeline](ctx, c, "timeline", url.Values{"kind": {q.Kind}, "namespace": {q.Namespace}, "name": {q.Name}, "operator": {q.Operator}})
}

// Rights asks which of their rights the operators have not used.
func (c *Client) Rights(ctx context.Context) ([]Rights, error) {
	return get[[]Rights](ctx, c, "rights", nil)
}

func get[T any](ctx context.Context, c *Client, route string, query url.Values) (value T, err error) {
	err = c.call(ctx, http.MethodGet, route, query, func(body io.Reader) error { return json.NewDecoder(body).Decode(&value) })
	return value, err
}
