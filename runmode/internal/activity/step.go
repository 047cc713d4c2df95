package activity

import (
	"net/http"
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

// Changes decodes the step's objects, and returns their diff or why there is none. Secret parameters are not masked in it.
func (s *Step) Changes() (changes []control.Change, why string) {
	switch {
	case !s.Succeeded() || s.after == nil || s.Verb == "delete" || s.Verb == Found:
		return nil, ""
	case !s.Changed:
		return nil, "nothing changed"
	case s.before == nil && s.Verb != "create" && s.Code != http.StatusCreated:
		return nil, "no earlier copy was seen to compare with"
	case s.before != nil && s.before.APIVersion != s.after.APIVersion:
		return nil, "the earlier copy has another API version"
	}
	from, to := s.before.content(), s.after.content()
	if from == nil || to == nil {
		return nil, "its encoding is not known"
	}
	// If the operator does not watch the object, the earlier copy may lack what others have done to the part that a write cannot touch.
	if s.Subresource == "status" {
		from, to = map[string]any{"status": from["status"]}, map[string]any{"status": to["status"]}
	} else if s.Code != 0 && s.Object != s.Owner {
		from["status"], to["status"] = nil, nil
	}
	return diff("", from, to), ""
}

// Manager returns the field manager that made an edit, or "" if the object does not show which.
func (s *Step) Manager() string {
	if s.Verb != "create" && s.Verb != "update" {
		return ""
	}
	before := map[string]bool{}
	for _, entry := range s.before.managers() {
		before[entry.String()] = true
	}
	managers := s.after.managers()
	var newest metav1.ManagedFieldsEntry
	for _, entry := range managers {
		// Times are in seconds, and a manager that lost a field to the edit has changed too.
		if entry.Time != nil && !before[entry.String()] && (newest.Time == nil || !entry.Time.Before(newest.Time)) {
			newest = entry
		}
	}
	return newest.Manager
}

func (s *snapshot) managers() []metav1.ManagedFieldsEntry {
	if s == nil {
		return nil
	}
	return (&unstructured.Unstructured{Object: s.fields()}).GetManagedFields()
}

func (s *Step) size() int { return overhead + len(s.Problem) + s.before.size() + s.after.size() }
