package progress

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
)

// plainDetailInterval keeps a progress bar from flooding a log file.
const plainDetailInterval = 15 * time.Second

var frames = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// screen turns events into text. On a terminal, the steps under way share one line with a spinner.
type screen struct {
	display
	logs     logView
	reminder reminder
	steps    []activeStep
	// drawn says that the spinner is the last thing on the screen.
	drawn bool
	// hidden matches the events that are left out. It is nil if none is.
	hidden atomic.Pointer[func(event.Event) bool]
}

type activeStep struct {
	event.Event
	printed time.Time
}

func newScreen(out io.Writer) *screen {
	d := displayOf(out)
	return &screen{display: d, logs: logView{display: d, limited: true}}
}

// render returns the text for events that follow the one numbered after.
func (s *screen) render(events []event.Event, after int) string {
	var text strings.Builder
	text.WriteString(s.erase())
	if len(events) > 0 {
		dropped := events[len(events)-1].Seq - after - len(events)
		if dropped > 0 {
			text.WriteString(warning(fmt.Sprintf("%d lines are not shown, as nothing read this output", dropped)).format(s.display))
		}
	}
	for _, e := range events {
		text.WriteString(s.event(e))
	}
	text.WriteString(s.withReminder(s.logs.due(time.Now())))
	if s.spinning() {
		text.WriteString(s.spinner())
	}
	return text.String()
}

func (s *screen) event(e event.Event) string {
	if hidden := s.hidden.Load(); hidden != nil && (*hidden)(e) {
		return ""
	}
	s.reminder.follow(e)
	switch {
	case e.Type == event.TypeLog:
		return s.withReminder(s.logs.add(e.Resource, e.Text, e.Time))
	case e.Type == event.TypeRun:
		return s.logs.flush()
	case e.Type == event.TypeStep && !s.track(e):
		return ""
	}
	l, shown := lineOf(e)
	if !shown {
		return ""
	}
	s.reminder.lines = 0
	if !s.logs.raw() {
		l.text = shortenTail(l.text)
	}
	// The counts are of lines that came before the message.
	return s.logs.flush() + l.format(s.display)
}

func (s *screen) withReminder(logs string) string {
	if s.logs.raw() {
		return logs
	}
	if l, due := s.reminder.after(logs); due {
		return logs + l.format(s.display)
	}
	return logs
}

// busy reports whether the screen will change though no event comes.
func (s *screen) busy() bool { return s.spinning() || s.logs.waiting() }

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
	if width := s.width(); width > 1 && len(text) >= width {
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
