package progress

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/operatorhost/operatorhost/internal/event"
)

// plainDetailInterval keeps a progress bar from flooding a log file.
const plainDetailInterval = 15 * time.Second

var frames = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// screen turns events into text. On a terminal, the steps under way share one line with a spinner.
type screen struct {
	tty   *os.File // nil unless the output is a terminal
	color bool
	steps []activeStep
	// drawn says that the spinner is the last thing on the screen.
	drawn bool
}

type activeStep struct {
	event.Event
	printed time.Time
}

func newScreen(out io.Writer) *screen {
	file, ok := out.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return &screen{}
	}
	return &screen{tty: file, color: os.Getenv("NO_COLOR") == ""}
}

// render returns the text for events that follow the one numbered after.
func (s *screen) render(events []event.Event, after int) string {
	var text strings.Builder
	text.WriteString(s.erase())
	if len(events) > 0 {
		dropped := events[len(events)-1].Seq - after - len(events)
		if dropped > 0 {
			text.WriteString(warning(fmt.Sprintf("%d lines are not shown, as nothing read this output", dropped)).format(s.color))
		}
	}
	for _, e := range events {
		if e.Type == event.TypeStep && !s.track(e) {
			continue
		}
		if l, shown := lineOf(e); shown {
			text.WriteString(l.format(s.color))
		}
	}
	if s.spinning() {
		text.WriteString(s.spinner())
	}
	return text.String()
}

// track follows the steps under way, and reports whether a step's event gets a line of its own.
func (s *screen) track(e event.Event) bool {
	i := slices.IndexFunc(s.steps, func(step activeStep) bool { return step.Step.ID == e.Step.ID })
	switch {
	case e.Step.Outcome == event.StepBegun:
		s.steps = append(s.steps, activeStep{Event: e, printed: e.Time})
		return s.tty == nil
	case i < 0:
		return e.Step.Outcome != event.StepProgress
	case e.Step.Outcome == event.StepProgress:
		s.steps[i].Event = e
		if s.tty != nil || e.Time.Sub(s.steps[i].printed) < plainDetailInterval {
			return false
		}
		s.steps[i].printed = e.Time
	default:
		s.steps = slices.Delete(s.steps, i, i+1)
	}
	return true
}

func (s *screen) spinning() bool { return s.tty != nil && len(s.steps) > 0 }

func (s *screen) spinner() string {
	var titles []string
	for _, step := range s.steps {
		titles = append(titles, strings.TrimSpace(title(step.Event)+" "+step.Step.Detail))
	}
	frame := frames[time.Now().UnixMilli()/spinInterval.Milliseconds()%int64(len(frames))]
	text := []rune(string(frame) + "   " + strings.Join(titles, " · "))
	// A line that wraps cannot be erased.
	if width, _, err := term.GetSize(int(s.tty.Fd())); err == nil && width > 1 && len(text) >= width {
		text = text[:width-1]
	}
	s.drawn = true
	return string(text)
}

func (s *screen) erase() string {
	if !s.drawn {
		return ""
	}
	s.drawn = false
	return "\r\x1b[K"
}
