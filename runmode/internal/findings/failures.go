package findings

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/runmode/internal/activity"
)

const (
	// A reconcile keeps failing once it has failed in failRounds different seconds, over failTime. Back-off makes its first retries a burst.
	failRounds = 5
	failTime   = 10 * time.Second
	// firstRetry is how long the first failure waits for a second, which may be a slow timeout.
	firstRetry = 2 * time.Minute
	// client-go's default back-off doubles from baseBackoff to maxBackoff.
	baseBackoff = 5 * time.Millisecond
	maxBackoff  = 1000 * time.Second
	maxStreaks  = 10_000
)

// failures finds reconciles that keep failing, and deletions that are stuck for that reason.
// Nothing is logged of a success, so one is inferred when the retry that was due brings no error.
type failures struct {
	board   *board
	clip    func(string) string
	streaks map[event.ObjectRef]*streak
	// objects counts the streaks of each finding, as one cause may fail many objects.
	objects map[string]int
}

// streak is the failures of one object with no sign of a success between them.
type streak struct {
	count, rounds          int
	first, last, lastRound time.Time
	// shortest and longest are of the gaps between failures.
	shortest, longest time.Duration
	deleting          bool
	// cause is that of the last failure, and id that of the finding, if there is one.
	cause, id string
	// text is the last error.
	text string
	// doubted is when the object was last reconciled for a reason other than a retry, unless it has failed since.
	doubted time.Time
}

// failure is one reconcile that returned an error. finalizers is empty unless the object is being deleted.
type failure struct {
	object     event.ObjectRef
	finalizers []string
	text       string
}

var varying = regexp.MustCompile(`[\w-]*\d[\w-]*`)

// cause is the same for errors that differ only in the object's name and in numbers.
func (f failure) cause() string {
	words := strings.FieldsFunc(f.text, func(r rune) bool { return strings.ContainsRune(" \"'/:,.", r) })
	for i, word := range words {
		if word == f.object.Namespace || strings.HasPrefix(word+"-", f.object.Name+"-") {
			words[i] = "0"
		}
	}
	return fmt.Sprintf("%s.%s/%s", f.object.Kind, f.object.Group, digest(varying.ReplaceAllString(strings.Join(words, " "), "0")))
}

func (fs *failures) failed(f failure, now time.Time) {
	cause, deleting := f.cause(), len(f.finalizers) > 0
	s := fs.streaks[f.object]
	if s != nil && s.deleting != deleting && s.cause != cause {
		fs.end(f.object)
		s = nil
	}
	if s == nil {
		if len(fs.streaks) >= maxStreaks {
			return
		}
		s = &streak{first: now}
		fs.streaks[f.object] = s
	}
	repeated := s.cause == cause
	s.add(now)
	s.cause, s.deleting, s.text = cause, deleting, f.text
	// An error that differs each time stays under its first finding.
	if s.rounds < failRounds || now.Sub(s.first) < failTime || s.id != "" && !repeated {
		return
	}
	finding := fs.finding(f, s, now)
	if s.id != finding.ID {
		fs.leave(s)
		s.id = finding.ID
		fs.objects[s.id]++
	}
	fs.board.raise(finding)
}

func (s *streak) add(now time.Time) {
	if gap := now.Sub(s.last); s.count == 1 {
		s.shortest, s.longest = gap, gap
	} else if s.count > 1 {
		s.shortest, s.longest = min(s.shortest, gap), max(s.longest, gap)
	}
	if now.Sub(s.lastRound) >= time.Second {
		s.rounds, s.lastRound = s.rounds+1, now
	}
	s.count, s.last, s.doubted = s.count+1, now, time.Time{}
}

// retryDue is how long after its last failure an object that still fails would have failed again.
func (s *streak) retryDue() time.Duration {
	if s.count <= 1 {
		return firstRetry
	}
	return grace + max(s.longest*5/2, min(baseBackoff<<min(s.count-1, 20), maxBackoff))
}

func (fs *failures) finding(f failure, s *streak, now time.Time) event.Finding {
	evidence := []string{fmt.Sprintf("%d failures in %s, the last with: %s", s.count, now.Sub(s.first).Round(time.Second), fs.clip(f.text))}
	if s.deleting {
		return event.Finding{
			ID: string(event.StuckDeletion) + "/" + s.cause, Kind: event.StuckDeletion, Object: f.object,
			Summary:  fmt.Sprintf("the deletion of %s is stuck", f.object),
			Evidence: append(evidence, "It is held by "+strings.Join(f.finalizers, ", ")+"."),
			Fix:      "let the clean-up succeed when what it removes is already gone or was never made, so that the finalizer is removed.",
		}
	}
	return event.Finding{
		ID: string(event.FailingReconcile) + "/" + s.cause, Kind: event.FailingReconcile, Object: f.object,
		Summary: fmt.Sprintf("the reconcile of %s keeps failing", f.object), Evidence: evidence,
		Fix: "mend the error's cause. If the reconcile only waits for something, return RequeueAfter; if no retry can help, return a TerminalError.",
	}
}

// stepped takes in an edit or a write. A new spec brings a reconcile at once, and a write shows that one has come further.
func (fs *failures) stepped(step *activity.Step) {
	s := fs.streaks[step.Owner]
	switch isWrite := step.Code != 0; {
	case s == nil:
	case step.Verb == activity.Removed:
		fs.end(step.Owner)
	case s.doubted.IsZero() && (isWrite && step.Changed || step.NewSpec()):
		s.doubted = step.End
	}
}

// restarted is for a new process, which reconciles everything at once and has no back-off yet.
func (fs *failures) restarted(now time.Time) {
	for object, s := range fs.streaks {
		if s.id == "" {
			fs.end(object)
		}
		s.count, s.first, s.doubted = 0, now, now
	}
}

func (fs *failures) tick(now time.Time) {
	for object, s := range fs.streaks {
		// The shortest gap between two failures is at least as long as a failing reconcile takes.
		passed := !s.doubted.IsZero() && fs.board.quiet(s.doubted, now) >= grace+2*s.shortest
		if passed || fs.board.quiet(s.last, now) >= s.retryDue() {
			fs.end(object)
		}
	}
}

func (fs *failures) end(object event.ObjectRef) {
	fs.leave(fs.streaks[object])
	delete(fs.streaks, object)
}

// leave takes a streak out of its finding, which is cleared with its last object.
func (fs *failures) leave(s *streak) {
	if s.id == "" {
		return
	}
	fs.objects[s.id]--
	if fs.objects[s.id] == 0 {
		delete(fs.objects, s.id)
		fs.board.clear(s.id)
	}
}
