package logs

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// standardRoots are the first elements of the standard library's paths. A user's module need not have a dot in its name.
var standardRoots = strings.Fields(`archive bufio bytes cmp compress container context crypto database debug embed encoding errors expvar
	flag fmt go hash html image index internal io iter log maps math mime net os panic path plugin reflect regexp runtime slices sort
	strconv strings sync syscall testing text time unicode unique vendor weak`)

// Own reports whether the frame is in the user's code, and so neither in the standard library nor in a dependency.
func (f Frame) Own() bool {
	root, _, nested := strings.Cut(f.Function, "/")
	if !nested {
		root, _, _ = strings.Cut(root, ".")
	}
	vendored := strings.Contains("/"+f.File, "/vendor/")
	return !slices.Contains(standardRoots, root) && !strings.Contains(f.File, "@v") && !vendored
}

// Short is the frame's function and place, without their long paths.
func (f Frame) Short() string {
	folders := strings.Split(f.File, "/")
	return fmt.Sprintf("%s (%s:%d)", path.Base(f.Function), path.Join(folders[max(len(folders)-3, 0):]...), f.Line)
}

// foldedFrames is how many of a stack's frames are shown.
const foldedFrames = 3

// Folder shortens the lines that follow an entry, one at a time. Of a stack it keeps the first of the user's frames.
// Its zero value is ready for use.
type Folder struct {
	// function is a line that names a function, if the next one has its file.
	function string
	frames   []Frame
	// calls says that a frame has been read, and done that the rest is about other goroutines or repeats what was shown.
	calls, done bool
}

// Add returns what to show for a line, which is often nothing.
func (f *Folder) Add(line string) (shown []string) {
	if frameFile.MatchString(line) {
		frames := Frames(f.function + "\n" + line)
		f.function = ""
		return f.keep(frames)
	}
	shown = f.Flush()
	switch {
	case startsStack(line):
		f.done = f.done || f.calls
	case frameFunction.MatchString(line):
		f.function = line
	case !InStack(line) || strings.Contains(line, "panic: "):
		shown = append(shown, strings.TrimSpace(line))
	}
	return shown
}

// AddField is Add for a stack that the entry has in a field. The logger's own stack, which may follow, is then left out.
func (f *Folder) AddField(stack string) []string {
	shown := f.keep(Frames(stack))
	f.done = len(shown) > 0
	return shown
}

// Flush returns a line that looked like the start of a frame, and was none.
func (f *Folder) Flush() (shown []string) {
	if f.function != "" && !f.calls {
		shown = []string{strings.TrimSpace(f.function)}
	}
	f.function = ""
	return shown
}

func (f *Folder) keep(frames []Frame) (shown []string) {
	for _, frame := range frames {
		f.calls = true
		if frame.Own() && !f.done && len(f.frames) < foldedFrames {
			f.frames = append(f.frames, frame)
			shown = append(shown, "at "+frame.Short())
		}
	}
	return shown
}
