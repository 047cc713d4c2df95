// Package markdown keeps users' text from being read as markup.
package markdown

import (
	"regexp"
	"strings"
)

var (
	escaper = strings.NewReplacer(`\`, `\\`, "<", "&lt;", ">", "&gt;", "&", "&amp;", "|", `\|`, "*", `\*`, "[", `\[`, "`", "\\`", "~", `\~`)
	// An underscore within a word is plain, and often part of a URL.
	leadingMark = regexp.MustCompile(`(^|\s)_|^#`)
	backticks   = regexp.MustCompile("`+")
	codeSpan    = regexp.MustCompile("`[^`]+`")
)

// Text returns prose as one line, fit for a table's cell. Only its code spans keep their meaning.
func Text(text string) string {
	var paragraphs []string
	for paragraph := range strings.SplitSeq(strings.ReplaceAll(text, "\r\n", "\n"), "\n\n") {
		if line := strings.Join(strings.Fields(paragraph), " "); line != "" {
			paragraphs = append(paragraphs, escape(line))
		}
	}
	return strings.Join(paragraphs, "<br>")
}

func escape(line string) string {
	var out strings.Builder
	spans := codeSpan.FindAllString(line, -1)
	for i, prose := range codeSpan.Split(line, -1) {
		out.WriteString(leadingMark.ReplaceAllStringFunc(escaper.Replace(prose), func(mark string) string {
			return mark[:len(mark)-1] + `\` + mark[len(mark)-1:]
		}))
		if i < len(spans) {
			out.WriteString(Code(strings.Trim(spans[i], "`")))
		}
	}
	return out.String()
}

// Code returns a code span that is fit for a table's cell.
func Code(text string) string {
	text = strings.ReplaceAll(strings.Join(strings.Fields(text), " "), "|", `\|`)
	if !strings.Contains(text, "`") {
		return "`" + text + "`"
	}
	fence := "`"
	for _, run := range backticks.FindAllString(text, -1) {
		fence = max(fence, run+"`")
	}
	return fence + " " + text + " " + fence
}
