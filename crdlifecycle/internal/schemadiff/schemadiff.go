// Package schemadiff lists the differences between two OpenAPI schemas, field by field.
package schemadiff

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
)

type schema = apiextensionsv1.JSONSchemaProps

// Severity says what a difference can do. A greater one is worse.
type Severity int

// The severities.
const (
	// Compatible leaves every valid object valid and whole.
	Compatible Severity = iota
	// Narrowing describes a field that could hold anything before. It breaks only objects that already use that name.
	Narrowing
	Breaking
)

// Difference is all that changes in one field.
type Difference struct {
	// Field is as in "spec.ports[*].name" or "spec.labels.*", and empty for the whole object.
	Field       string
	Description string
	Severity    Severity
}

// Compare returns the differences in the order of their fields. Descriptions, titles and examples are not compared.
func Compare(before, after *schema) []Difference {
	found := differences{}
	found.compare("", before, after)
	var all []Difference
	for _, field := range slices.Sorted(maps.Keys(found)) {
		all = append(all, found[field])
	}
	return all
}

// differences are by field.
type differences map[string]Difference

// add keeps only the worst that is said of a field.
func (d differences) add(field string, severity Severity, description string) {
	known, ok := d[field]
	switch {
	case !ok || severity > known.Severity:
		d[field] = Difference{Field: field, Description: description, Severity: severity}
	case severity == known.Severity:
		known.Description += "; " + description
		d[field] = known
	}
}

func (d differences) compare(field string, before, after *schema) {
	if reflect.DeepEqual(before, after) {
		return
	}
	old, next := keywords(before), keywords(after)
	if !reflect.DeepEqual(old, next) {
		d.add(field, Compatible, "its validation changes, and still accepts the same values")
		for _, description := range breakingKeywords(old, next) {
			d.add(field, Breaking, description)
		}
	}
	if before.Type != after.Type && before.Type != "" {
		// The fields within it have gone along with its type.
		return
	}
	d.compareProperties(field, before, after)
	d.compareRequired(field, before, after)
	d.compareValues(field, before, after)
	if before.Items != nil && before.Items.Schema != nil && after.Items != nil && after.Items.Schema != nil {
		d.compare(field+"[*]", before.Items.Schema, after.Items.Schema)
	}
}

func (d differences) compareProperties(field string, before, after *schema) {
	for name, old := range before.Properties {
		next, kept := after.Properties[name]
		switch {
		case kept:
			d.compare(child(field, name), &old, &next)
		case mapValues(after) != nil:
			d.compare(child(field, name), &old, mapValues(after))
		case !implicit(field, after, name):
			d.add(child(field, name), Breaking, "the field is removed")
		}
	}
	for name, next := range after.Properties {
		_, known := before.Properties[name]
		switch {
		case known:
		case mapValues(before) != nil:
			d.compare(child(field, name), mapValues(before), &next)
		case takesAnyField(before) || implicit(field, before, name):
			d.add(child(field, name), Narrowing, "the field is added")
		default:
			d.add(child(field, name), Compatible, "the field is added")
		}
	}
}

func (d differences) compareRequired(field string, before, after *schema) {
	for _, name := range after.Required {
		// The server fills in a default before it validates.
		if !slices.Contains(before.Required, name) && after.Properties[name].Default == nil {
			d.add(child(field, name), Breaking, "the field is now required")
		}
	}
	for _, name := range before.Required {
		if !slices.Contains(after.Required, name) {
			d.add(child(field, name), Compatible, "the field is now optional")
		}
	}
}

// compareValues is for the keys that the schema does not name.
func (d differences) compareValues(field string, before, after *schema) {
	old, next := mapValues(before), mapValues(after)
	switch {
	case old != nil && next != nil:
		d.compare(child(field, "*"), old, next)
	case preserves(before) && !preserves(after):
		d.add(field, Breaking, "unknown fields are no longer kept")
	case takesAnyField(before) && !takesAnyField(after):
		d.add(field, Breaking, "it is no longer a map")
	case takesAnyField(before) && next != nil:
		d.add(field, Breaking, "its values now have a schema")
	}
}

func mapValues(s *schema) *schema {
	if s.AdditionalProperties == nil {
		return nil
	}
	return s.AdditionalProperties.Schema
}

func preserves(s *schema) bool { return ptr.Deref(s.XPreserveUnknownFields, false) }

func takesAnyField(s *schema) bool {
	return preserves(s) || mapValues(s) != nil || (s.AdditionalProperties != nil && s.AdditionalProperties.Allows)
}

// implicit reports whether an object has a field whether or not its schema names it.
func implicit(field string, s *schema, name string) bool {
	if field == "metadata" {
		return true
	}
	return (field == "" || s.XEmbeddedResource) && slices.Contains([]string{"apiVersion", "kind", "metadata"}, name)
}

func child(field, name string) string { return strings.TrimPrefix(field+"."+name, ".") }
