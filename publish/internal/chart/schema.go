package chart

import (
	"encoding/json"
	"fmt"
	"strings"
)

// schema is the part of JSON Schema that the values need. It names no draft,
// so that no Helm looks for one on the network.
type schema struct {
	Description string             `json:"description,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Minimum     *int               `json:"minimum,omitempty"`
	Maximum     *int               `json:"maximum,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	// Others is false, or the *schema of the keys that Properties leaves out.
	Others any     `json:"additionalProperties,omitempty"`
	If     *schema `json:"if,omitempty"`
	Then   *schema `json:"then,omitempty"`

	isImplied bool
}

var (
	// aText admits what --set makes of 7 or true, but no fraction: 1.10 would arrive as 1.1.
	aText        = &schema{Type: []string{"string", "integer", "boolean", "null"}}
	aLabel       = &schema{Type: []string{"string", "integer", "boolean"}, Pattern: `^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`}
	aPrefix      = &schema{Type: aText.Type, Pattern: `^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)?$`}
	aSwitch      = &schema{Type: []string{"boolean"}}
	aCount       = &schema{Type: []string{"integer", "null"}, Minimum: new(int)}
	aPort        = &schema{Type: []string{"integer"}, Minimum: new(1), Maximum: new(65535)}
	anObjectList = listOf(&schema{Type: []string{"object"}, Required: []string{"apiVersion", "kind", "metadata"}})
	aShare       = &schema{Type: []string{"integer", "string", "null"}, Minimum: new(int), Pattern: `^\d+%$`}
	aMapping     = &schema{Type: []string{"object", "null"}}
	aTextMap     = &schema{Type: aMapping.Type, Others: aText}
	aList        = listOf(&schema{Type: []string{"object"}})
	aTextList    = listOf(aText)
	// aPullSecretList takes names, and also the references that other charts expect under the same key.
	aPullSecretList = listOf(&schema{Type: []string{"string", "integer", "object"}, Required: []string{"name"}})
	aNamedList      = listOf(&schema{Type: []string{"object"}, Required: []string{"name"}, Properties: map[string]*schema{"value": aText}})
)

func listOf(item *schema) *schema { return &schema{Type: []string{"array", "null"}, Items: item} }

func oneOf(choices ...string) *schema { return &schema{Enum: choices} }

// implied marks a value that may be null, but that takes its default where an earlier version's values lack it.
func (s *schema) implied() *schema {
	marked := *s
	marked.isImplied = true
	return &marked
}

func (s *schema) empty() any {
	if s.Items != nil {
		return list{}
	}
	return object{}
}

func (s *section) describe() *schema {
	described := schema{Type: []string{"object"}, Properties: map[string]*schema{}}
	if s.schema != nil {
		described = *s.schema
	}
	described.Description = strings.ReplaceAll(s.comment, "\n", " ")
	for _, c := range s.children {
		described.Properties[c.key] = c.describe()
	}
	return &described
}

// keys closes each group, so that a misspelt key is an error.
func (s *section) keys() *schema {
	if s.schema != nil {
		return &schema{}
	}
	closed := &schema{Properties: map[string]*schema{}, Others: false}
	for _, c := range s.children {
		closed.Properties[c.key] = c.keys()
	}
	return closed
}

func (s *section) schemaFile() ([]byte, error) {
	root := s.keys()
	// Helm and parent charts put keys of their own in these.
	for _, open := range []*schema{root, root.Properties["global"], root.Properties[crdChart]} {
		if open != nil {
			open.Others = nil
		}
	}
	if global := root.Properties["global"]; global != nil && global.Properties["parameters"] != nil {
		global.Properties["parameters"].Others = nil
	}
	// Values from another version of the chart may have keys that this one has lost.
	described := s.describe()
	described.If = &schema{Required: []string{digestKey}, Properties: map[string]*schema{digestKey: oneOf(s.digest())}}
	described.Then = root
	text, err := json.MarshalIndent(described, "", "  ")
	if err != nil {
		return nil, fmt.Errorf("writing values.schema.json: %w", err)
	}
	return append(text, '\n'), nil
}
