package activity

import (
	"net/http"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/event"
)

// The verbs of edits, beside those of requests.
const (
	// Found is an object that was there before the operator looked.
	Found = "found"
	// Removed is an object that is gone. A "delete" may come before it, while finalizers hold the object.
	Removed = "removed"
)

// Step is one write of the operator, or one edit by somebody else that the operator was told of. It is immutable.
type Step struct {
	// Start is when a write was sent, and End when it was answered or an edit was seen.
	Start, End time.Time
	Verb       string
	Object     event.ObjectRef
	// Owner is the custom resource of the operator's that Object is or belongs to, if that is known.
	Owner       event.ObjectRef
	Subresource string
	// Code is the HTTP status of a write's answer, and 0 for an edit. Problem says why a write failed.
	Code    int
	Problem string
	// Changed says that the object is not what it was.
	Changed bool
	// Pruned has the paths of the fields that the server dropped from a write.
	Pruned []string

	before, after *snapshot
	// manager is the field manager of a write.
	manager string
}

// Succeeded is true of every edit.
func (s *Step) Succeeded() bool { return s.Code < http.StatusMultipleChoices }

// NewSpec reports whether the object's generation has changed, as it does with its spec or when its deletion begins.
func (s *Step) NewSpec() bool {
	return s.before != nil && s.after != nil && s.before.Metadata.Generation != s.after.Metadata.Generation
}

// Version is the object's resourceVersion after the step, or "".
func (s *Step) Version() string {
	if s.after == nil {
		return ""
	}
	return s.after.Metadata.ResourceVersion
}

// Diff is what a step has changed. Secret parameters are not masked in it.
type Diff struct {
	Changes []control.Change
	// Why says why there are no Changes, if that needs saying.
	Why string
	// Others is what a write's answer shows of an edit that came just before it, and that the operator had yet to be told of.
	Others []control.Change
	// Editor is the field manager of an edit or of Others, if the object shows which.
	Editor string
}

const unchanged = "nothing changed"

// Diff decodes the step's objects.
func (s *Step) Diff() Diff {
	switch {
	case !s.Succeeded() || s.after == nil || s.Verb == "delete" || s.Verb == Found:
		return Diff{}
	case !s.Changed:
		return Diff{Why: unchanged}
	case s.before == nil && s.Verb != "create" && s.Code != http.StatusCreated:
		return Diff{Why: "no earlier copy was seen to compare with"}
	case s.before != nil && s.before.APIVersion != s.after.APIVersion:
		return Diff{Why: "the earlier copy has another API version"}
	}
	from, to := s.before.content(), s.after.content()
	if from == nil || to == nil {
		return Diff{Why: "its encoding is not known"}
	}
	status := diff("status", from["status"], to["status"])
	from["status"], to["status"] = nil, nil
	rest := diff("", from, to)
	d := Diff{Changes: slices.Concat(rest, status)}
	managers := s.newManagers()
	wrote := slices.Contains(managers, s.manager)
	if managers = slices.DeleteFunc(managers, func(name string) bool { return name == s.manager }); len(managers) > 0 {
		d.Editor = managers[0]
	}
	switch {
	case s.Code == 0:
	case s.Subresource == "status":
		d.Changes, d.Others = status, rest
	case s.Object != s.Owner:
		// The operator may not watch a child, whose status is then news.
		d.Changes = rest
	case d.Editor != "" && !wrote && s.before != nil:
		d.Changes, d.Others = nil, d.Changes
	}
	if len(d.Changes) == 0 && len(d.Others) > 0 {
		d.Why = unchanged
	}
	return d
}

// newManagers returns the field managers whose entries show that they wrote in this step. Their times are in whole seconds, so one may be missing.
func (s *Step) newManagers() (names []string) {
	before := s.before.managers()
	for _, entry := range s.after.managers() {
		same := func(old metav1.ManagedFieldsEntry) bool {
			return old.Manager == entry.Manager && old.Time.Equal(entry.Time)
		}
		if !slices.ContainsFunc(before, same) {
			names = append(names, entry.Manager)
		}
	}
	return names
}

func (s *snapshot) managers() []metav1.ManagedFieldsEntry {
	if s == nil {
		return nil
	}
	return (&unstructured.Unstructured{Object: s.fields()}).GetManagedFields()
}

func (s *Step) size() int { return overhead + len(s.Problem) + s.before.size() + s.after.size() }
