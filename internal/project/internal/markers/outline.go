package markers

import (
	"fmt"
	goscanner "go/scanner"
	"go/token"
	"io"
	"regexp"
	"strings"
)

var anyMarker = regexp.MustCompile(`\+(?:kubebuilder:|k8s:|groupName)`)

// writeMarkers writes what decides the meaning of a file's markers, where they
// describe no type: their text, their depth, what follows each, and the build constraint.
func writeMarkers(w io.Writer, name string, data []byte) {
	if !anyMarker.Match(data) {
		return
	}
	fmt.Fprintln(w, name)
	file := token.NewFileSet().AddFile(name, -1, len(data))
	var s goscanner.Scanner
	s.Init(file, data, nil, goscanner.ScanComments)
	depth, lastLine, follows := 0, 0, false
	for {
		pos, tok, text := s.Scan()
		line := file.Line(pos)
		if follows {
			fmt.Fprintln(w, line-lastLine, tok)
		}
		lastLine = line
		switch tok {
		case token.EOF:
			return
		case token.LBRACE, token.LPAREN:
			depth++
		case token.RBRACE, token.RPAREN:
			depth--
		}
		if tok != token.COMMENT {
			follows = false
		} else if anyMarker.MatchString(text) || strings.HasPrefix(text, "//go:build") {
			fmt.Fprintf(w, "%d %q\n", depth, text)
			follows = true
		}
	}
}
