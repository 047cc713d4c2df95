package yamlgen

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Plain writes a mapping or a list as YAML.
func Plain(node any) []byte {
	var w writer
	w.collection(node, 0)
	return w.Bytes()
}

// Template writes a mapping or a list as a Helm template, which renders nothing unless
// the pipeline condition is empty or true.
func Template(object any, condition string) []byte {
	w := writer{template: true}
	w.guarded(condition, 0, func() { w.collection(object, 0) })
	return w.Bytes()
}

// Indented is Template for lines that go within a mapping.
func Indented(object any, indent int) []byte {
	w := writer{template: true}
	w.collection(object, indent)
	return w.Bytes()
}

type writer struct {
	bytes.Buffer
	template bool
	// inline is set after a list's dash, where the next line needs no indentation.
	inline bool
}

func (w *writer) start(indent int) {
	if w.inline {
		w.WriteByte(' ')
		w.inline = false
		return
	}
	w.WriteString(strings.Repeat(" ", indent))
}

// line writes something that cannot share a line with a dash.
func (w *writer) line(indent int, text string) {
	if w.inline {
		w.WriteByte('\n')
		w.inline = false
	}
	w.start(indent)
	w.WriteString(text + "\n")
}

func (w *writer) guarded(condition string, indent int, body func()) {
	if condition == "" {
		body()
		return
	}
	w.line(indent, "{{- if "+condition+" }}")
	body()
	w.line(indent, "{{- end }}")
}

func (w *writer) collection(node any, indent int) {
	switch node := node.(type) {
	case map[string]any:
		w.collection(ordered(node), indent)
	case Fields:
		for i, field := range node {
			w.comment(field.Comment, indent, i == 0)
			value, condition := unwrap(field.Value)
			w.guarded(condition, indent, func() {
				if lines, ok := value.(Lines); ok {
					w.line(indent, "{{- "+string(lines)+" }}")
					return
				}
				if block, ok := value.(Block); ok && field.Key == More {
					w.collection(block, indent)
					return
				}
				w.start(indent)
				w.WriteString(w.oneLine(field.Key) + ":")
				w.value(value, indent+2, false)
			})
		}
	case []any:
		for _, item := range node {
			value, condition := unwrap(item)
			w.guarded(condition, indent, func() {
				if block, ok := value.(Block); ok {
					w.collection(block, indent)
					return
				}
				w.start(indent)
				w.WriteByte('-')
				w.value(value, indent+2, true)
			})
		}
	case Block:
		w.line(indent, fmt.Sprintf("{{- %s | nindent %d }}", node, indent))
	}
}

// value writes what follows a key's colon or an item's dash.
func (w *writer) value(node any, indent int, item bool) {
	if text, ok := w.scalar(node, indent); ok {
		w.WriteString(" " + text + "\n")
		return
	}
	w.inline = item
	if !item {
		w.WriteByte('\n')
	}
	w.collection(node, indent)
}

func (w *writer) comment(text string, indent int, first bool) {
	if text != "" && indent == 0 && !first {
		w.WriteByte('\n')
	}
	for line := range strings.Lines(text) {
		w.line(indent, strings.TrimSpace("# "+line))
	}
}

func unwrap(node any) (value any, condition string) {
	var members []any
	switch node := node.(type) {
	case Optional:
		return node.Value, node.If
	case []any:
		members = node
	case map[string]any:
		for _, member := range node {
			if _, ok := member.(Optional); !ok {
				return node, ""
			}
			members = append(members, member)
		}
		if only, ok := node[More].(Optional); ok && len(node) == 1 {
			return only.Value, only.If
		}
	}
	var conditions []string
	for _, member := range members {
		optional, ok := member.(Optional)
		if !ok {
			return node, ""
		}
		if len(members) == 1 {
			if _, list := node.([]any); list {
				return []any{optional.Value}, optional.If
			}
		}
		conditions = append(conditions, optional.If)
	}
	slices.Sort(conditions)
	return node, Join("or", slices.Compact(conditions)...)
}

// Join combines pipelines with "and" or "or".
func Join(operator string, pipelines ...string) string {
	if len(pipelines) <= 1 {
		return strings.Join(pipelines, "")
	}
	terms := []string{operator}
	for _, pipeline := range pipelines {
		if strings.Contains(pipeline, " ") && !enclosed(pipeline) {
			pipeline = "(" + pipeline + ")"
		}
		terms = append(terms, pipeline)
	}
	return strings.Join(terms, " ")
}

func enclosed(pipeline string) bool {
	return strings.HasPrefix(pipeline, "(") && strings.Index(pipeline, ")") == len(pipeline)-1
}

// leading are the keys that a reader looks for first.
var leading = map[string]int{"apiVersion": -5, "kind": -4, "name": -3, "namespace": -2, "metadata": -1, More: 1}

func ordered(mapping map[string]any) Fields {
	keys := slices.SortedFunc(maps.Keys(mapping), func(a, b string) int {
		return cmp.Or(leading[a]-leading[b], strings.Compare(a, b))
	})
	fields := make(Fields, len(keys))
	for i, key := range keys {
		fields[i] = Field{Key: key, Value: mapping[key]}
	}
	return fields
}
