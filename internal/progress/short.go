package progress

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/operatorhost/operatorhost/internal/logs"
)

const (
	// defaultWidth is for output that is not a terminal.
	defaultWidth = 160
	// causeWidth is how long a warning or an error may be, though it then wraps. A line in no known format may be one.
	causeWidth = 240
	// stackIndent puts a frame under its entry's source.
	stackIndent = "           "
)

// shortLine is an entry as one line shows it. Entries with equal ones are repeats.
type shortLine struct {
	source, level, subject, message, fields string
}

var oneLine = strings.NewReplacer("\n", " ", "\t", " ")

func newShortLine(source string, e logs.Entry) shortLine {
	message, fields := e.Brief()
	var pairs strings.Builder
	for _, field := range fields {
		if strings.Contains(field.Value, " ") && !strings.HasPrefix(field.Value, "{") {
			field.Value = strconv.Quote(field.Value)
		}
		pairs.WriteString(" " + field.Key + "=" + field.Value)
	}
	clean := func(text string) string { return oneLine.Replace(Printable(text)) }
	return shortLine{source: source, level: e.Level, subject: clean(e.Subject()), message: clean(message), fields: clean(pairs.String())}
}

func (l shortLine) serious() bool { return l.level == "warn" || l.level == "error" }

var levelLabels = map[string]struct {
	text  string
	color color
}{"debug": {"DBG ", faint}, "info": {"INF ", green}, "warn": {"WRN ", yellow}, "error": {"ERR ", red}}

// format takes how many entries the line stands for.
func (l shortLine) format(d display, at time.Time, count int) string {
	clock, source, label := at.Local().Format(time.TimeOnly)+" ", "["+l.source+"] ", levelLabels[l.level]
	var subject, times string
	if l.subject != "" {
		subject = l.subject + " "
	}
	if count > 1 {
		times = fmt.Sprintf(" (×%d)", count)
	}
	used := runewidth.StringWidth(clock + source + label.text + subject + times)
	room := cmp.Or(d.width(), defaultWidth) - used
	var message, fields string
	if l.serious() || l.level == "" {
		message = shortenMiddle(l.message, max(room, causeWidth))
	} else {
		// A long name must not leave the message no room.
		message = runewidth.Truncate(l.message, max(room, 40), "…")
	}
	if left := room - runewidth.StringWidth(message); left > 5 {
		fields = runewidth.Truncate(l.fields, left, "…")
	}
	if l.level != "info" {
		message = d.paint(label.color, message)
	}
	return d.paint(faint, clock) + d.paint(cyan, source) + d.paint(label.color, label.text) + d.paint(magenta, subject) +
		message + d.paint(faint, fields) + d.paint(bold, times) + "\n"
}

// shortenMiddle keeps the end, where a wrapped error has its cause.
func shortenMiddle(text string, width int) string {
	over := runewidth.StringWidth(text) - width
	if over <= 0 {
		return text
	}
	return runewidth.Truncate(text, width/2, "…") + runewidth.TruncateLeft(text, over+width/2, "")
}

// following formats what is shown of the lines after an entry.
func following(lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(stackIndent + shortenMiddle(oneLine.Replace(Printable(line)), causeWidth) + "\n")
	}
	return text.String()
}
