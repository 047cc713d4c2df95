package event

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// minPiece is the least that is masked of anything but a whole secret. Less gives nothing away, and occurs in ordinary output.
const minPiece = 4

// byteSpellings are the encodings that leave nothing of a secret's own text.
func byteSpellings(secret string) []string {
	data := []byte(secret)
	var all []string
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding, base64.RawStdEncoding, base64.RawURLEncoding} {
		if encoded := encoding.EncodeToString(data); len(encoded) >= minPiece {
			all = append(all, encoded)
		}
	}
	if len(data) < minPiece {
		return all
	}
	all = append(all, strings.Trim(fmt.Sprintf("%d", data), "[]"))
	all = append(all, strings.TrimSuffix(strings.TrimPrefix(fmt.Sprintf("%#v", data), "[]byte{"), "}"))
	for _, spaced := range []string{fmt.Sprintf("% x", data), fmt.Sprintf("% X", data)} {
		all = append(all, spaced, strings.ReplaceAll(spaced, " ", ""), strings.ReplaceAll(spaced, " ", ":"))
		all = append(all, strings.ReplaceAll(" "+spaced, " ", "%"), strings.ReplaceAll(" "+spaced, " ", `\x`))
	}
	return all
}

// base64Cores are what a secret becomes inside a longer text in base64, at each of the three alignments.
// They lack the characters at either end that depend on the neighbouring bytes too.
func base64Cores(secret string) []string {
	var cores []string
	for before := range 3 {
		data := append(make([]byte, before), secret...)
		from, to := (before*8+5)/6, len(data)*8/6
		if to-from < minPiece {
			continue
		}
		cores = append(cores, base64.StdEncoding.EncodeToString(data)[from:to], base64.URLEncoding.EncodeToString(data)[from:to])
	}
	return cores
}

// escaped matches a text in which any characters but letters and digits may be escaped. Encoders differ
// in which ones they escape and how, and are applied on top of each other, so a list of spellings would not do.
type escaped struct {
	// words are the runs of letters and digits. A line that lacks one is spared the pattern, which is slow.
	words   []string
	pattern *regexp.Regexp
}

var wordOrCharacter = regexp.MustCompile(`(?s)([A-Za-z0-9]+)|.`)

// newEscaped returns nil for a text that no encoder would change, or that is too long for a pattern.
func newEscaped(text string) *escaped {
	const longest = 16 << 10
	if len(text) > longest {
		return nil
	}
	e := &escaped{}
	var pattern strings.Builder
	for _, match := range wordOrCharacter.FindAllStringSubmatch(text, -1) {
		if word := match[1]; word != "" {
			e.words = append(e.words, word)
			pattern.WriteString(word)
		} else {
			pattern.WriteString("(?:" + strings.Join(escapesOf(match[0]), "|") + ")")
		}
	}
	if pattern.String() == text {
		return nil
	}
	e.pattern = regexp.MustCompile(pattern.String())
	e.pattern.Longest()
	return e
}

// namedEscapes are patterns for what JSON, YAML, Go, shells, forms and HTML have besides a character's number.
var namedEscapes = map[rune]string{
	'\a': `\\+a`, '\b': `\\+b`, '\f': `\\+f`, '\n': `\\+n`, '\r': `\\+r`, '\t': `\\+t`, '\v': `\\+v`, '\x1b': `\\+[eE]`,
	' ':  `\+|%2[bB]|\s+`,
	'"':  `&quot;|""`,
	'\'': `&apos;|''|'\\+''|'\\*"'\\*"'`,
	'&':  `&amp;`, '<': `&lt;`, '>': `&gt;`,
}

// escapesOf returns a pattern for each way to write one character. Each level of quoting adds backslashes.
func escapesOf(character string) []string {
	r, _ := utf8.DecodeRuneInString(character)
	var percent, hex, octal, units string
	for _, b := range []byte(character) {
		percent += fmt.Sprintf(`%%(?:25)?(?i:%02x)`, b)
		hex += fmt.Sprintf(`\\+x(?i:%02x)`, b)
		octal += fmt.Sprintf(`\\+%03o`, b)
	}
	for _, unit := range utf16.AppendRune(nil, r) {
		units += fmt.Sprintf(`\\+u(?i:%04x)`, unit)
	}
	all := []string{
		`\\*` + regexp.QuoteMeta(string(r)), percent, hex, octal, units,
		fmt.Sprintf(`\\+[xU]0*(?i:%x)`, r), fmt.Sprintf(`&#0*%d;`, r), fmt.Sprintf(`&#(?i:x0*%x);`, r),
	}
	if named, found := namedEscapes[r]; found {
		all = append(all, named)
	}
	if r >= utf8.RuneSelf {
		all = append(all, `&[A-Za-z]+;`)
	}
	return all
}

func (e *escaped) find(text string, found []span) []span {
	for _, word := range e.words {
		if !strings.Contains(text, word) {
			return found
		}
	}
	for _, match := range e.pattern.FindAllStringIndex(text, -1) {
		found = append(found, span{match[0], match[1]})
	}
	return found
}
