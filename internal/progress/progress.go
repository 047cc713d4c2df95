// Package progress tells the user what is happening: a spinner on a terminal,
// plain lines elsewhere.
package progress

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"
)

// Reporter writes progress and is safe for concurrent use. A nil Reporter is silent.
type Reporter struct {
	mu       sync.Mutex
	out      io.Writer
	terminal *os.File // nil unless out is one
	color    bool
	active   []*Step
	spinning bool // the spinner's goroutine is running
	drawn    bool // the spinner is the last thing on the screen
	frame    int
	secrets  []string
	redactor atomic.Pointer[strings.Replacer]
}

// New reports to out.
func New(out io.Writer) *Reporter {
	r := &Reporter{out: out}
	if f, ok := out.(*os.File); ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" {
		r.terminal = f
		r.color = os.Getenv("NO_COLOR") == ""
	}
	return r
}

// Infof prints a message.
func (r *Reporter) Infof(format string, args ...any) {
	r.print("", plain, fmt.Sprintf(format, args...))
}

// Warnf prints something that the user may need to act on.
func (r *Reporter) Warnf(format string, args ...any) {
	r.print("warning: ", yellow, fmt.Sprintf(format, args...))
}

// Log prints one line of a process's output under the process's name.
func (r *Reporter) Log(name, line string) {
	r.print("["+name+"] ", cyan, line)
}

// Pause keeps the screen clear for a prompt, until the returned function is called.
func (r *Reporter) Pause() (resume func()) {
	if r == nil {
		return func() {}
	}
	r.mu.Lock()
	r.erase()
	return r.mu.Unlock
}

// Step is a task that takes long enough to be announced.
type Step struct {
	r       *Reporter
	title   string
	detail  string
	started time.Time
	printed time.Time
}

// Step announces a task, such as "Building operator". End it with Done.
func (r *Reporter) Step(format string, args ...any) *Step {
	s := &Step{r: r, title: fmt.Sprintf(format, args...), started: time.Now(), printed: time.Now()}
	if r == nil {
		return s
	}
	if r.terminal == nil {
		r.print("... ", plain, s.title)
		return s
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.active = append(r.active, s)
	if !r.spinning {
		r.spinning = true
		go r.spin()
	}
	return s
}

// detailInterval keeps a progress bar from flooding a log file.
const detailInterval = 15 * time.Second

// Detail says how far the step has come.
func (s *Step) Detail(format string, args ...any) {
	if s.r == nil {
		return
	}
	detail := fmt.Sprintf(format, args...)
	s.r.mu.Lock()
	s.detail = detail
	due := s.r.terminal == nil && time.Since(s.printed) >= detailInterval
	if due {
		s.printed = time.Now()
	}
	s.r.mu.Unlock()
	if due {
		s.r.print("... ", plain, s.title+": "+detail)
	}
}

// Done ends the step and returns err, which is the caller's to report.
func (s *Step) Done(err error) error {
	if s.r == nil {
		return err
	}
	s.r.mu.Lock()
	s.r.active = slices.DeleteFunc(s.r.active, func(other *Step) bool { return other == s })
	s.r.mu.Unlock()
	if err != nil {
		s.r.print("x   ", red, s.title)
	} else {
		s.r.print("ok  ", green, fmt.Sprintf("%s (%.1fs)", s.title, time.Since(s.started).Seconds()))
	}
	return err
}

type color string

const (
	plain  color = ""
	red    color = "31"
	green  color = "32"
	yellow color = "33"
	cyan   color = "36"
)

func (r *Reporter) print(prefix string, c color, text string) {
	if r == nil {
		return
	}
	text = r.Redact(text)
	if r.color && c != plain {
		prefix = "\x1b[" + string(c) + "m" + prefix + "\x1b[0m"
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.erase()
	// A closed terminal must not stop the teardown that reports to it.
	_, _ = io.WriteString(r.out, prefix+strings.TrimRight(text, "\n")+"\n")
}
