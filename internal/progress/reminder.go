package progress

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/event"
)

// reminderLines is about a screen.
const reminderLines = 40

// reminder names what is still wrong, each time that logs have pushed the last message off the screen. Its zero value is ready for use.
type reminder struct {
	// problems has a few words for each failing resource and each finding that holds.
	problems map[string]string
	// lines counts the logs since the last message.
	lines int
}

func (r *reminder) follow(e event.Event) {
	if r.problems == nil {
		r.problems = map[string]string{}
	}
	switch e.Type {
	case event.TypeState:
		key := string(e.Status.Kind) + " " + e.Status.Name
		delete(r.problems, key)
		if slices.Contains([]event.State{event.EditFailed, event.Unhealthy, event.Crashed}, e.Status.State) {
			r.problems[key] = fmt.Sprintf("%s is %s", e.Status.Name, e.Status.State)
		}
	case event.TypeFinding:
		r.problems[e.Finding.Operator+" finding "+e.Finding.ID] = fmt.Sprintf("%s has a %s finding", e.Finding.Operator, e.Finding.Kind)
	case event.TypeFindingCleared:
		delete(r.problems, e.Finding.Operator+" finding "+e.Finding.ID)
	}
}

// after takes the logs that are being shown, and reports whether a reminder follows them.
func (r *reminder) after(logs string) (line, bool) {
	r.lines += strings.Count(logs, "\n")
	if r.lines < reminderLines || len(r.problems) == 0 {
		return line{}, false
	}
	r.lines = 0
	problems := slices.Compact(slices.Sorted(maps.Values(r.problems)))
	return line{prefix: "still: ", color: yellow, text: strings.Join(problems, ", ") + `: see "apphost status"`}, true
}
