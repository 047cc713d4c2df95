package chart

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

// Values override a chart's defaults.
type Values map[string]any

func (v Values) set(p path, value any) { child(v, p[:len(p)-1]...)[p[len(p)-1]] = value }

func (v Values) clone() map[string]any {
	if len(v) == 0 {
		return nil
	}
	return runtime.DeepCopyJSON(v)
}

func (v Values) get(p path) any {
	value, _, _ := unstructured.NestedFieldNoCopy(v, p...)
	return value
}

// Key is where an operator's values sit. Two names belong to the chart as a
// whole, and their stand-ins have a capital, which no operator's name can.
// Values that are added for the whole chart go under "global".
func Key(operator string) string {
	if operator == crdChart || operator == "global" {
		return operator + "Operator"
	}
	return operator
}

var notInKey = regexp.MustCompile(`[^a-z0-9]+`)

// keyOf makes a key of a name, which --set takes with no escape.
func keyOf(name string) string {
	return strings.Trim(notInKey.ReplaceAllString(strings.ToLower(name), "-"), "-")
}

// path leads to a value.
type path []string

func valuesOf(op *bundle.Operator, keys ...string) path { return path{Key(op.Name)}.to(keys...) }

func (p path) to(keys ...string) path { return slices.Concat(p, keys) }

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// ref is the term that reads the value in a template.
func (p path) ref() string {
	ref := ".Values"
	for _, key := range p {
		if identifier.MatchString(key) {
			ref += "." + key
		} else {
			ref = "(index " + ref + " " + strconv.Quote(key) + ")"
		}
	}
	return ref
}

// flag is the value's name for --set.
func (p path) flag() string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.Join(p, "\n"), ".", `\.`), "\n", ".")
}

// section is one key of values.yaml: a value with its default, or a group of them.
// The schema and the README's table are written from it too.
type section struct {
	key, comment string
	value        any
	// term reads the value in a template.
	term     string
	schema   *schema
	children []*section
	byKey    map[string]*section
}

func (s *section) at(p path) *section {
	for _, key := range p {
		if s.byKey[key] == nil {
			if s.byKey == nil {
				s.byKey = map[string]*section{}
			}
			s.byKey[key] = &section{key: key}
			s.children = append(s.children, s.byKey[key])
		}
		s = s.byKey[key]
	}
	return s
}

// chartValues are all of a chart's values.
type chartValues struct {
	values section
	// namespace stands for the release's in defaults.
	namespace string
}

// declare adds a value and returns the term that reads it.
func (v *chartValues) declare(p path, value any, accepts *schema, comment string) string {
	s := v.values.at(p)
	s.schema, s.comment = accepts, comment
	s.value, s.term = followRelease(value, p.ref(), v.namespace)
	return s.term
}

// group gives a group of values its comment and its place.
func (v *chartValues) group(p path, comment string) { v.values.at(p).comment = comment }

// freePath returns the path of a key that the group does not have yet: stem, or stem with a number.
func (v *chartValues) freePath(group path, stem string) path {
	key := stem
	for n := 2; v.values.at(group).byKey[key] != nil; n++ {
		key = fmt.Sprintf("%s-%d", stem, n)
	}
	return group.to(key)
}

// checkDefaults refuses a default that only a template could give.
func (s *section) checkDefaults(p path) error {
	if yamlgen.Spliced(s.value) {
		return fmt.Errorf("a placeholder is in a field that becomes the value %s, and a chart's defaults are plain text: "+
			"remove it, and set that value when you install", p.flag())
	}
	for _, c := range s.children {
		if err := c.checkDefaults(p.to(c.key)); err != nil {
			return err
		}
	}
	return nil
}

func (s *section) fields() yamlgen.Fields {
	var fields yamlgen.Fields
	for _, c := range s.children {
		field := yamlgen.Field{Key: c.key, Value: c.value, Comment: c.comment}
		if len(c.children) > 0 {
			field.Value = c.fields()
		}
		fields = append(fields, field)
	}
	return fields
}
