package findings

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/logs"
)

const (
	// stackWait is how long a stack that has no end mark is given to go on.
	stackWait = time.Second
	// maxStack bounds the lines of a stack, and maxPreamble those that may come between a panic and its first frame.
	maxStack    = 400
	maxPreamble = 30
	// exitID is the finding of a process that has ended with no panic.
	exitID = string(event.Crash) + "/exit"
	// exitGrace is how long the next process must last, if it is the same program.
	exitGrace = 30 * time.Second
)

// crashes finds panics in an operator's output, whether it recovered or not, and other ends of its process.
type crashes struct {
	board *board
	clip  func(string) string
	// module is the path of the user's Go module.
	module string
	// pending is a panic whose stack is being read.
	pending *panicked
	// fatal says that the runtime has reported the end of this process.
	fatal bool
}

type panicked struct {
	value  string
	object event.ObjectRef
	// certain is false for a message that any program might print, which counts only if a stack follows.
	certain, fatal bool
	stack          []string
	framed         bool
	lastLine       time.Time
}

// follows reports whether a line is part of the pending panic's stack.
func (c *crashes) follows(line string, now time.Time) bool {
	p := c.pending
	if p == nil {
		return false
	}
	inStack := logs.InStack(line)
	if len(p.stack) >= maxStack || !inStack && (p.framed || len(p.stack) >= maxPreamble) {
		c.flush()
		return false
	}
	p.stack, p.lastLine = append(p.stack, line), now
	p.framed = p.framed || inStack && strings.Contains(line, ".go:")
	return inStack
}

func (c *crashes) panicked(entry logs.Entry, value string, object event.ObjectRef, now time.Time) {
	// Older controller-runtimes name the object, and then let the runtime print the stack.
	if p := c.pending; p != nil && !p.framed && p.value == value {
		object, c.pending = cmp.Or(object, p.object), nil
	}
	c.flush()
	c.pending = &panicked{
		value: value, object: object, lastLine: now, certain: strings.HasPrefix(entry.Message, "Observed"),
		fatal: strings.HasPrefix(entry.Message, "panic: ") || strings.HasPrefix(entry.Message, "fatal error: "),
	}
	if stack := entry.Field("stacktrace") + "\n" + entry.Message; len(logs.Frames(stack)) > 0 {
		c.pending.stack, c.pending.framed = []string{stack}, true
		c.flush()
	}
}

// flush reports the pending panic with as much of its stack as has come.
func (c *crashes) flush() {
	p := c.pending
	c.pending = nil
	if p == nil || !p.framed && !p.certain {
		return
	}
	c.fatal = c.fatal || p.fatal
	f := event.Finding{
		ID: string(event.Crash) + "/panic", Kind: event.Crash, Object: p.object, Summary: "a panic", Evidence: []string{c.clip(p.value)},
		Fix: "its stack has no frame of your module; \"apphost logs\" has all that it printed.",
	}
	if frame, ok := c.firstOwn(logs.Frames(strings.Join(p.stack, "\n"))); ok {
		place := fmt.Sprintf("%s:%d", strings.TrimPrefix(frame.File, c.module+"/"), frame.Line)
		f.ID, f.Summary = fmt.Sprintf("%s/%s:%d", event.Crash, frame.Function, frame.Line), "a panic at "+place
		f.Evidence = append(f.Evidence, "In "+path.Base(frame.Function)+".")
		f.Fix = panicFix(p.value)
	}
	if p.object.Name != "" {
		f.Summary += " while reconciling " + p.object.String()
	}
	c.board.raise(f)
}

func panicFix(value string) string {
	switch {
	case strings.Contains(value, "nil pointer"):
		return "a pointer on that line is nil. An optional field is nil until somebody sets it."
	case strings.Contains(value, "nil map"):
		return "make the map before writing to it. Labels, annotations and data are nil while they are empty."
	case strings.Contains(value, "out of range"):
		return "check the length first. A list in an object may be empty."
	case strings.Contains(value, "concurrent map"):
		return "guard the map with a mutex, and DeepCopy an object from a cache before changing it."
	}
	return "handle that case on that line, and return an error in place of the panic."
}

// firstOwn returns the innermost frame in the user's code. Frames above the last call of panic are those that handle it.
func (c *crashes) firstOwn(frames []logs.Frame) (logs.Frame, bool) {
	for i, frame := range slices.Backward(frames) {
		if frame.Function == "panic" || frame.Function == "runtime.gopanic" {
			frames = frames[i+1:]
			break
		}
	}
	i := slices.IndexFunc(frames, func(f logs.Frame) bool {
		// A module may be named as a package of the standard library is.
		return f.Own() || strings.HasPrefix(f.Function, c.module+"/")
	})
	if i < 0 {
		return logs.Frame{}, false
	}
	return frames[i], true
}

// exited takes the error with which a process ended that nobody had stopped, and its last line.
func (c *crashes) exited(err error, lastLine string) {
	c.flush()
	if c.fatal {
		return
	}
	f := event.Finding{
		ID: exitID, Kind: event.Crash, Summary: "its process ended with " + err.Error(),
		Fix: "\"apphost logs\" shows what came before. In a reconcile, return an error in place of ending the process.",
	}
	if lastLine != "" {
		f.Evidence = []string{"Its last line: " + c.clip(lastLine)}
	}
	c.board.raise(f)
}

// restarted takes a new process. A panic stays in the code until that changes.
func (c *crashes) restarted(edited bool, now time.Time) {
	c.flush()
	c.fatal = false
	c.board.doubt(exitID, now, exitGrace)
	for _, id := range c.board.ids(event.Crash) {
		if edited {
			c.board.doubt(id, now, grace)
		}
	}
}

func (c *crashes) tick(now time.Time) {
	if c.pending != nil && now.Sub(c.pending.lastLine) >= stackWait {
		c.flush()
	}
}
