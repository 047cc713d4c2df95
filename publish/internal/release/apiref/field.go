package apiref

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/operatorhost/operatorhost/publish/internal/release/markdown"
)

func typeOf(s *schema) string {
	switch {
	case s.XIntOrString:
		return "integer or string"
	case s.Items != nil && s.Items.Schema != nil:
		return "list of " + typeOf(s.Items.Schema)
	case s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
		return "map of " + typeOf(s.AdditionalProperties.Schema)
	case s.Format != "":
		return s.Type + " (" + markdown.Text(s.Format) + ")"
	}
	return cmp.Or(s.Type, "any")
}

// constraints returns a sentence for each default and limit.
func constraints(s *schema) (all []string) {
	say := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }
	if s.Default != nil {
		say("Default: %s.", markdown.Code(string(s.Default.Raw)))
	}
	if len(s.Enum) > 0 {
		var choices []string
		for _, choice := range s.Enum {
			choices = append(choices, markdown.Code(string(choice.Raw)))
		}
		say("One of %s.", strings.Join(choices, ", "))
	}
	bound := func(value *float64, exclusive bool, inclusiveWords, exclusiveWords string) {
		if exclusive {
			inclusiveWords = exclusiveWords
		}
		if value != nil {
			say("%s %s.", inclusiveWords, strconv.FormatFloat(*value, 'f', -1, 64))
		}
	}
	bound(s.Minimum, s.ExclusiveMinimum, "Minimum:", "Greater than")
	bound(s.Maximum, s.ExclusiveMaximum, "Maximum:", "Less than")
	bound(s.MultipleOf, false, "A multiple of", "")
	for _, limit := range []struct {
		words string
		value *int64
	}{
		{"Minimum length", s.MinLength}, {"Maximum length", s.MaxLength}, {"Minimum items", s.MinItems}, {"Maximum items", s.MaxItems},
		{"Minimum keys", s.MinProperties}, {"Maximum keys", s.MaxProperties},
	} {
		if limit.value != nil {
			say("%s: %d.", limit.words, *limit.value)
		}
	}
	if s.Pattern != "" {
		say("Pattern: %s.", markdown.Code(s.Pattern))
	}
	if s.XPreserveUnknownFields != nil && *s.XPreserveUnknownFields {
		say("Fields that are not listed are kept.")
	}
	for _, rule := range s.XValidations {
		if rule.Message != "" {
			say("Rule: %s (%s).", markdown.Text(rule.Message), markdown.Code(rule.Rule))
		} else {
			say("Rule: %s.", markdown.Code(rule.Rule))
		}
	}
	if s.Items != nil && s.Items.Schema != nil {
		if each := constraints(s.Items.Schema); len(each) > 0 {
			say("For each item: %s", strings.Join(each, " "))
		}
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		if each := constraints(s.AdditionalProperties.Schema); len(each) > 0 {
			say("For each value: %s", strings.Join(each, " "))
		}
	}
	return all
}
