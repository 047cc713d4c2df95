// Package relocate moves an operator's objects to another namespace, together with their references to it.
//
// Each mention of the namespace's name gets one of three verdicts. It follows only on positive
// evidence, is unrelated where it is plainly something else, and is otherwise doubtful.
package relocate

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

// Move says what to do.
type Move struct {
	From, To string
	// Operator is the operator's name, which the namespace may share.
	Operator string
	// Given are arguments, and variables as NAME=VALUE, that are never changed.
	Given []string
	// Rendered says that the objects are a chart's, which has the name only from its release. Every mention is then a reference.
	Rendered bool
}

// Objects changes the objects in place, and returns the places that are doubtful. It never returns a value, which may be a secret.
func Objects(objects []*manifest.Object, move Move) (doubts []string) {
	known := survey(objects, move)
	for _, o := range objects {
		w := walker{Move: move, known: known, object: o, name: o.String(), pinned: known.pinned(o)}
		w.mapping(o.Object, nil)
		doubts = append(doubts, w.doubts...)
	}
	return doubts
}

// walker visits the strings of one object.
type walker struct {
	Move
	known  *facts
	object *manifest.Object
	name   string
	// pinned says that the object itself stays where it is.
	pinned bool
	doubts []string
}

func (w *walker) mapping(fields map[string]any, path []string) {
	// A field's meaning may depend on its neighbours, as they were before the move.
	before := maps.Clone(fields)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		at := append(slices.Clip(path), key)
		if strings.Contains(key, w.From) && slices.Contains(path, "data") {
			w.text(key, place{path: at, role: freeText, fixed: true})
		}
		switch value := fields[key].(type) {
		case map[string]any:
			w.mapping(value, at)
		case []any:
			w.list(value, at, before)
		case string:
			if w.object.Is(manifest.Secret) && at[0] == "data" {
				decoded, _ := base64.StdEncoding.DecodeString(value)
				w.text(string(decoded), w.locate(at, before, "", ""))
			} else if strings.Contains(value, w.From) {
				fields[key] = w.text(value, w.locate(at, before, "", value))
			}
		}
	}
}

func (w *walker) list(items []any, path []string, holder map[string]any) {
	previous := ""
	for i, item := range items {
		switch item := item.(type) {
		case map[string]any:
			w.mapping(item, path)
		case []any:
			w.list(item, path, holder)
		case string:
			if strings.Contains(item, w.From) {
				items[i] = w.text(item, w.locate(path, holder, previous, item))
			}
			previous = item
		}
	}
}

// text returns a string with the mentions that follow replaced, and notes its place if any is doubtful.
func (w *walker) text(text string, at place) string {
	var out strings.Builder
	copied := 0
	// Part of a longer name cannot follow, as an object's name is fixed.
	if w.Rendered && len(mentions(text, w.From)) < strings.Count(text, w.From) {
		w.doubt(at)
	}
	for _, start := range mentions(text, w.From) {
		end := start + len(w.From)
		verdict := w.known.judge(mention{before: text[:start], after: text[end:], place: at})
		if w.Rendered && verdict != follows {
			verdict = pick(at.role == otherName, doubtful, follows)
		}
		switch {
		case verdict == follows && !at.fixed:
			out.WriteString(text[copied:start] + w.To)
			copied = end
		case verdict != unrelated:
			w.doubt(at)
		}
	}
	return out.String() + text[copied:]
}

func (w *walker) doubt(at place) {
	where := w.name + ": " + at.String()
	if !slices.Contains(w.doubts, where) {
		w.doubts = append(w.doubts, where)
	}
}

// mentions returns where the name stands in the text as a word of its own, and not as part of a longer name.
func mentions(text, name string) (starts []int) {
	inName := func(i int) bool {
		if i < 0 || i >= len(text) {
			return false
		}
		c := text[i]
		return c == '-' || c == '_' || c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z'
	}
	for from := 0; ; {
		i := strings.Index(text[from:], name)
		if i < 0 {
			return starts
		}
		start := from + i
		from = start + len(name)
		// A shell's ${NAME:-default} puts a hyphen before a whole word.
		if (!inName(start-1) || strings.HasSuffix(text[:start], ":-")) && !inName(from) {
			starts = append(starts, start)
		}
	}
}
