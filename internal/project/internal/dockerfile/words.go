package dockerfile

import (
	"regexp"
	"strings"
)

var (
	// A piece is a quoted text, an escaped character, a variable or any other character.
	piece       = regexp.MustCompile(`(?s)'[^']*'|"(?:\\.|[^"\\])*"|\\.|\$\{[^}]*\}|\$[\w@*]+|.`)
	quotedPiece = regexp.MustCompile(`\\["$\\]|\$\{[^}]*\}|\$[\w@*]+`)
)

// ShellWords splits a line as a shell would, with expand filling in each variable. It reports whether the line is one simple command.
// If it is not, the words are those of the first.
func ShellWords(line string, expand func(string) string) (words []string, simple bool) {
	var s splitter
	for _, p := range piece.FindAllString(line, -1) {
		switch {
		case len(p) == 1 && strings.Contains(";&|<>()`", p):
			return s.words, false
		case p[0] == '$':
			for _, c := range expand(p) {
				s.addBare(string(c))
			}
		default:
			s.add(p, expand)
		}
	}
	return s.words, true
}

// builderWords splits the operands of ENV, COPY and the like. No shell reads those, so "&" and ";" are text, and a variable stays one word.
func builderWords(line string, expand func(string) string) []string {
	var s splitter
	for _, p := range piece.FindAllString(line, -1) {
		s.add(p, expand)
	}
	return s.words
}

// builderText is builderWords for a single value, which keeps its spaces.
func builderText(line string, expand func(string) string) string {
	return piece.ReplaceAllStringFunc(line, func(p string) string { return unquote(p, expand) })
}

func unquote(p string, expand func(string) string) string {
	switch {
	case len(p) == 1:
		return p
	case p[0] == '\'':
		return p[1 : len(p)-1]
	case p[0] == '"':
		return quotedPiece.ReplaceAllStringFunc(p[1:len(p)-1], func(inner string) string { return unquote(inner, expand) })
	case p[0] == '\\':
		return p[1:]
	case p[0] == '$':
		return expand(p)
	}
	return p
}

// splitter gathers pieces into words.
type splitter struct {
	words  []string
	inWord bool
}

func (s *splitter) add(p string, expand func(string) string) {
	if len(p) == 1 {
		s.addBare(p)
		return
	}
	s.extend(unquote(p, expand))
}

func (s *splitter) addBare(character string) {
	if character == " " || character == "\t" {
		s.inWord = false
		return
	}
	s.extend(character)
}

func (s *splitter) extend(text string) {
	if !s.inWord {
		s.words, s.inWord = append(s.words, ""), true
	}
	s.words[len(s.words)-1] += text
}
