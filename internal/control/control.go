// Package control is the one API over a run: its journal to read, and restart and stop
// to act. It is served on a socket in the run's private folder, which only the user can
// open, and by the dashboard behind its token. docs/run.md lists the routes.
package control

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
)

// Run is what the API serves.
type Run struct {
	Journal *event.Journal
	// Restart returns once the resource is ready again. An empty name means all that are running.
	Restart func(ctx context.Context, name string) error
	// Stop with no name begins the end of the run.
	Stop func(ctx context.Context, name string) error
	// Timeline returns what happened to one object, with secrets masked.
	Timeline func(context.Context, Query) (Timeline, error)
	// Rights has an entry for each operator that runs.
	Rights func() []Rights
}

// Line is a line of a process's output, as "logs --json" prints it.
type Line struct {
	Source string    `json:"source"`
	Text   string    `json:"text"`
	Time   time.Time `json:"time"`
}

// Find returns the resource of a name, or an error that lists the names there are.
func Find(status event.Status, name string) (event.Resource, error) {
	if found, ok := status.Find(name); ok {
		return found, nil
	}
	var names []string
	for _, r := range status.Resources {
		names = append(names, r.Name)
	}
	return event.Resource{}, fmt.Errorf("the run has nothing named %q: it has %s", name, strings.Join(names, ", "))
}
