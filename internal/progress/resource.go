package progress

import (
	"fmt"
	"strings"
	"sync"

	"github.com/operatorhost/operatorhost/internal/event"
)

// Resource reports about one operator, cluster or other resource.
type Resource struct {
	reporter *Reporter
	name     string
	// label is how messages name the resource, as in `operator "widget"`.
	label  string
	warned sync.Map
}

// Resource returns the reporter for one resource.
func (r *Reporter) Resource(kind event.Kind, name string) *Resource {
	r.journal.Secrets.AddName(name)
	noun := "resource"
	switch kind {
	case event.KindOperator:
		noun = "operator"
	case event.KindCluster:
		noun = "environment"
	}
	return &Resource{reporter: r, name: name, label: fmt.Sprintf("%s %q", noun, name)}
}

// String names the resource for a message.
func (r *Resource) String() string { return r.label }

// Wrap puts the resource's name before an error that does not start with it.
func (r *Resource) Wrap(err error) error {
	if err == nil || strings.HasPrefix(err.Error(), r.label) {
		return err
	}
	return fmt.Errorf("%s: %w", r.label, err)
}

// Emit records an event about the resource.
func (r *Resource) Emit(e event.Event) {
	e.Resource = r.name
	r.reporter.Emit(e)
}

// Infof reports a message.
func (r *Resource) Infof(format string, args ...any) {
	r.Emit(event.Event{Type: event.TypeInfo, Text: fmt.Sprintf(format, args...)})
}

// Warnf reports something that the user may need to act on.
func (r *Resource) Warnf(format string, args ...any) {
	r.Emit(event.Event{Type: event.TypeWarning, Text: fmt.Sprintf(format, args...)})
}

// WarnOnce reports each warning after the resource's name, and only once, however often the resource is reloaded.
func (r *Resource) WarnOnce(warnings ...string) {
	for _, warning := range warnings {
		_, reported := r.warned.LoadOrStore(warning, true)
		if !reported {
			r.Warnf("%s: %s", r.label, warning)
		}
	}
}

// Step announces a task whose title is the verb followed by the resource's name.
func (r *Resource) Step(verb string) *Step { return r.reporter.step(verb, r.name) }

// Reporter is for what is not about this resource alone.
func (r *Resource) Reporter() *Reporter { return r.reporter }

// Output returns a writer for the output of the resource's process. The observers get each line unmasked, as a secret may equal a name in it.
func (r *Resource) Output(observers ...func(line string)) *event.Lines {
	return event.NewLines(&r.reporter.journal.Secrets, func(line string) {
		r.Emit(event.Event{Type: event.TypeLog, Text: line})
		for _, observe := range observers {
			observe(line)
		}
	})
}
