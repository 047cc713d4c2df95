package progress

import (
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// display is what is known of where text goes.
type display struct {
	tty   *os.File // nil unless the output is a terminal
	color bool
	// emphasis sets the first line of a message apart from logs, where there are any.
	emphasis color
}

func displayOf(out io.Writer) display {
	file, ok := out.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return display{}
	}
	return display{tty: file, color: os.Getenv("NO_COLOR") == ""}
}

// width is 0 if it is not known.
func (d display) width() int {
	if d.tty == nil {
		return 0
	}
	width, _, _ := term.GetSize(int(d.tty.Fd()))
	return width
}

func (d display) paint(c color, text string) string {
	if !d.color || c == "" || text == "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

var colorCode = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// Printable returns text that cannot steer a terminal. Colours are dropped, and other control characters but tab and newline are spelled out.
func Printable(text string) string {
	if strings.Contains(text, "\x1b") {
		text = colorCode.ReplaceAllString(text, "")
	}
	var out strings.Builder
	for _, r := range text {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// asWritten is a raw line. On a terminal it keeps its colours, which end with it, and nothing else that could steer the terminal.
func (d display) asWritten(text string) string {
	if d.tty == nil {
		return text
	}
	codes := colorCode.FindAllString(text, -1)
	if !d.color || len(codes) == 0 {
		return Printable(text)
	}
	codes = append(codes, "\x1b[0m")
	var out strings.Builder
	for i, part := range colorCode.Split(text, -1) {
		out.WriteString(Printable(part) + codes[i])
	}
	return out.String()
}
