package embedded

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

const (
	keptLines     = 15
	maxLineLength = 500
)

var (
	stackTrace = regexp.MustCompile(`^goroutine \d+ .*:$`)
	noSpace    = regexp.MustCompile(`no space left on device|disk quota exceeded|not enough space on the disk`)
)

// lastLines keeps the end of the control plane's log. It is in memory, as a full disk is among the things that it must report.
type lastLines struct {
	lines []string

	partial []byte
	// crashed is set at a stack trace, which would push the cause out.
	crashed bool
}

func (l *lastLines) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		l.partial = append(l.partial, piece[:min(len(piece), maxLineLength-len(l.partial))]...)
		if bytes.HasSuffix(piece, []byte("\n")) {
			l.add(strings.TrimSpace(string(l.partial)))
			l.partial = l.partial[:0]
		}
	}
	return len(data), nil
}

func (l *lastLines) add(line string) {
	l.crashed = l.crashed || stackTrace.MatchString(line)
	if l.crashed || line == "" {
		return
	}
	l.lines = append(l.lines[max(0, len(l.lines)+1-keptLines):], line)
}

// diskFull reports whether the kept lines blame a lack of space.
func (l *lastLines) diskFull() bool { return slices.ContainsFunc(l.lines, noSpace.MatchString) }
