// Package yamlgen writes parsed objects as YAML, or as a Helm template that
// renders to YAML. In a template only the nodes of this package are code: every
// string stays text, whatever it holds.
package yamlgen

import (
	"fmt"
	"strings"
)

// Fields is a mapping that keeps its order and can carry comments.
type Fields []Field

// Field is one key of Fields.
type Field struct {
	Key     string
	Value   any
	Comment string
}

// Expr is a pipeline that prints one YAML scalar.
type Expr string

// Block is a pipeline that prints lines of YAML. As a field's value it gives
// that value, and as an item of a list it gives further items.
type Block string

// Lines is a pipeline that prints whole lines, each after a line break and its indentation, or nothing. It can only be under More.
type Lines string

// More is the key of a Block, or of Lines, that gives a mapping further fields.
const More = "\x00more\x00"

// Optional is a field or a list item that is there only when a pipeline is true.
// A collection of nothing else is there only when one of them is.
type Optional struct {
	If    string
	Value any
}

// ReleaseNamespace becomes the release's namespace wherever a string of a
// template holds it. The NULs keep it apart from any real text.
const ReleaseNamespace = spliceStart + ".Release.Namespace" + spliceEnd

const spliceStart, spliceEnd = "\x00splice\x00", "\x00end\x00"

// Splice returns text that becomes a pipeline's output wherever a string of a
// template holds it. The output must be fit to stand between double quotes.
func Splice(pipeline string) string { return spliceStart + pipeline + spliceEnd }

// Word is Splice for a pipeline whose output needs no escape, such as a number or an image's name.
// Text of several lines keeps its form around one.
func Word(pipeline string) string { return Splice(wordMark + pipeline) }

const wordMark = "\x00word\x00"

// Spliced reports whether any string in a JSON value holds a Splice.
func Spliced(value any) bool { return strings.Contains(fmt.Sprint(value), spliceStart) }
