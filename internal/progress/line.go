package progress

import (
	"fmt"
	"strings"

	"github.com/operatorhost/operatorhost/internal/event"
)

type color string

const (
	bold    color = "1"
	faint   color = "2"
	red     color = "31"
	green   color = "32"
	yellow  color = "33"
	magenta color = "35"
	cyan    color = "36"
)

// line is an event in words. Scripts match the prefixes, so those must stay as they are.
type line struct {
	prefix string
	color  color
	text   string
}

// format makes the text printable, since a message may quote a process.
func (l line) format(d display) string {
	first, rest, _ := strings.Cut(Printable(strings.TrimRight(l.text, "\n"))+"\n", "\n")
	return d.paint(l.color, l.prefix) + d.paint(d.emphasis, first) + "\n" + rest
}

func warning(text string) line { return line{prefix: "warning: ", color: yellow, text: text} }

// lineOf reports false for an event that the terminal leaves to other views.
func lineOf(e event.Event) (line, bool) {
	switch e.Type {
	case event.TypeInfo:
		return line{text: e.Text}, true
	case event.TypeWarning:
		return warning(e.Text), true
	case event.TypeLog:
		return line{prefix: "[" + e.Resource + "] ", color: cyan, text: e.Text}, true
	case event.TypeStep:
		return stepLine(e), true
	case event.TypeObject:
		return line{text: objectText(e)}, true
	case event.TypeFinding, event.TypeFindingCleared:
		return findingLine(*e.Finding), true
	}
	return line{}, false
}

func findingLine(f event.Finding) line {
	about := fmt.Sprintf("operator %q: ", f.Operator)
	switch {
	case !f.Open():
		return line{prefix: "cleared: ", color: green, text: about + f.Summary}
	case f.Refused:
		return warning(about + f.String())
	}
	return line{prefix: "finding: ", color: red, text: about + f.String()}
}

func title(step event.Event) string { return strings.TrimSpace(step.Text + " " + step.Resource) }

func stepLine(e event.Event) line {
	switch e.Step.Outcome {
	case event.StepProgress:
		return line{prefix: "... ", text: title(e) + ": " + e.Step.Detail}
	case event.StepDone:
		return line{prefix: "ok  ", color: green, text: fmt.Sprintf("%s (%.1fs)", title(e), e.Step.Seconds)}
	case event.StepFailed:
		return line{prefix: "x   ", color: red, text: title(e)}
	case event.StepCancelled:
		return line{prefix: "x   ", text: title(e) + " (cancelled)"}
	}
	return line{prefix: "... ", text: title(e)}
}

func objectText(e event.Event) string {
	o := e.Object
	if o.Policy != "" {
		return fmt.Sprintf("CRD %s: %s (%s)", o.Name, o.Action, o.Policy)
	}
	text := strings.ToUpper(string(o.Action[:1])) + string(o.Action[1:]) + " " + o.Name
	if e.Text != "" {
		text += ": " + e.Text
	}
	return text
}

// Describe puts any event into words, also one that the terminal leaves out.
func Describe(e event.Event) string {
	if l, shown := lineOf(e); shown {
		return strings.TrimSuffix(l.format(display{}), "\n")
	}
	switch e.Type {
	case event.TypeRun:
		return "The run is " + string(e.Run.Phase)
	case event.TypeState:
		return Printable(stateText(e.Resource, *e.Status))
	}
	return e.Text
}

// stateText adds what has become known of a resource that starts, so that the steps do not all read alike.
func stateText(name string, r event.Resource) string {
	text := fmt.Sprintf("%s is %s", name, r.State)
	switch {
	case r.Message != "":
		return text + ": " + r.Message
	case r.State == event.Starting && r.PID != 0:
		return fmt.Sprintf("%s (process %d)", text, r.PID)
	case r.State == event.Starting && r.Namespace != "":
		return fmt.Sprintf("%s (namespace %s)", text, r.Namespace)
	}
	return text
}
