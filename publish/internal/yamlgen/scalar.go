package yamlgen

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// noValue is text that Helm deletes from whatever it renders.
const noValue = "<no value>"

var (
	// bare leaves out all that could read as a number, a date or YAML syntax.
	bare = regexp.MustCompile(`^(--?[A-Za-z]|[A-Za-z/])([\w./=@,()' -]|:[\w/:])*$`)
	// word matches a Word or the release's namespace, and captures its pipeline.
	word     = regexp.MustCompile(spliceStart + `(?:` + wordMark + `([^\x00]*)|(\.Release\.Namespace))` + spliceEnd)
	keywords = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false|null|-?inf|-?infinity|nan)$`)
)

// scalar returns a node's text, unless the node is a collection with something in it.
func (w *writer) scalar(node any, indent int) (string, bool) {
	switch node := node.(type) {
	case map[string]any:
		return "{}", len(node) == 0
	case Fields:
		return "{}", len(node) == 0
	case []any:
		return "[]", len(node) == 0
	case Block:
		return "", false
	case Expr:
		return "{{ " + string(node) + " }}", true
	case nil:
		return "null", true
	case bool, int, int32, int64, float64:
		return fmt.Sprint(node), true
	case string:
		if w.fitsLiteral(node) {
			return w.literal(node, indent), true
		}
		return w.oneLine(node), true
	}
	panic(fmt.Sprintf("yamlgen: %T is neither JSON nor a node", node))
}

func (w *writer) oneLine(text string) string {
	if bare.MatchString(text) && !keywords.MatchString(text) && !strings.HasSuffix(text, " ") && !strings.HasSuffix(text, ":") {
		return text
	}
	var out strings.Builder
	for text != "" {
		part, pipeline, rest := text, "", ""
		if before, after, found := strings.Cut(text, spliceStart); found && w.template {
			part = before
			pipeline, rest, _ = strings.Cut(after, spliceEnd)
		}
		// Go's escapes are a subset of YAML's.
		quoted := strconv.Quote(part)
		part = w.escape(strings.ReplaceAll(quoted[1:len(quoted)-1], noValue, `\x3c`+noValue[1:]))
		if pipeline != "" {
			// A brace of the text must not run into those of the action.
			if head, found := strings.CutSuffix(part, "{"); found {
				part = head + `\x7b`
			}
			part += "{{ " + strings.TrimPrefix(pipeline, wordMark) + " }}"
		}
		out.WriteString(part)
		text = rest
	}
	return `"` + out.String() + `"`
}

// fitsLiteral reports whether text has several lines, and survives both a block
// scalar and the trimming that Helm does around documents.
func (w *writer) fitsLiteral(text string) bool {
	// A word needs no escape, so a file that holds one stays readable. A brace must not run into those of the action.
	if w.template && !strings.Contains(text, "{"+spliceStart) {
		text = word.ReplaceAllString(text, "word")
	}
	body := strings.TrimSuffix(text, "\n")
	return strings.Contains(body, "\n") && body == strings.TrimSpace(body) &&
		!strings.Contains(text, noValue) && !strings.Contains(text, " \n") && !strings.Contains(text, "\t\n") &&
		!strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsPrint(r) })
}

func (w *writer) literal(text string, indent int) string {
	var out strings.Builder
	out.WriteByte('|')
	body, endsLine := strings.CutSuffix(text, "\n")
	if !endsLine {
		out.WriteByte('-')
	}
	for line := range strings.SplitSeq(body, "\n") {
		out.WriteByte('\n')
		if line != "" {
			out.WriteString(strings.Repeat(" ", indent) + word.ReplaceAllString(w.escape(line), "{{ $1$2 }}"))
		}
	}
	return out.String()
}

func (w *writer) escape(text string) string {
	if !w.template {
		return text
	}
	return Escape(text)
}

// Escape returns the template that renders to text.
func Escape(text string) string { return strings.ReplaceAll(text, "{{", `{{ "{{" }}`) }
