package schemadiff

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/crdify/pkg/config"
	"sigs.k8s.io/crdify/pkg/validations"
	"sigs.k8s.io/crdify/pkg/validations/property"
)

// keywords returns what a schema says of a value itself, without its fields and items, and without what is only for readers.
func keywords(s *schema) *schema {
	own := *s
	own.Properties, own.AdditionalProperties, own.Items, own.Required = nil, nil, nil, nil
	own.Description, own.Title, own.Example, own.ExternalDocs = "", "", nil, nil
	own.Enum, own.XValidations = nil, nil
	for _, value := range s.Enum {
		own.Enum = append(own.Enum, canonical(value))
	}
	if s.Default != nil {
		own.Default = ptr.To(canonical(*s.Default))
	}
	for _, rule := range s.XValidations {
		text := strings.Join(strings.Fields(rule.Rule), " ")
		own.XValidations = append(own.XValidations, apiextensionsv1.ValidationRule{Rule: text, OptionalOldSelf: rule.OptionalOldSelf})
	}
	return &own
}

// canonical gives one spelling to a value, since crdify compares bytes.
func canonical(value apiextensionsv1.JSON) apiextensionsv1.JSON {
	var decoded any
	if json.Unmarshal(value.Raw, &decoded) != nil {
		return value
	}
	raw, _ := json.Marshal(decoded)
	return apiextensionsv1.JSON{Raw: raw}
}

// comparators are crdify's, set to allow whatever only accepts more.
var comparators = enforced(
	&property.Type{}, &property.Default{},
	&property.Enum{EnumConfig: property.EnumConfig{AdditionPolicy: property.AdditionPolicyAllow}},
	&property.Pattern{PatternConfig: property.PatternConfig{RemovalPolicy: property.PatternRemovalPolicyAllow}},
	&property.Nullable{NullableConfig: property.NullableConfig{AdditionPolicy: property.NullableAdditionPolicyAllow}},
	&property.Maximum{}, &property.MaxItems{}, &property.MaxLength{}, &property.MaxProperties{},
	&property.Minimum{}, &property.MinItems{}, &property.MinLength{}, &property.MinProperties{},
)

func enforced(all ...validations.Validation) []validations.Comparator[schema] {
	for _, validation := range all {
		validation.SetEnforcement(config.EnforcementPolicyError)
	}
	return validations.ComparatorsForValidations[schema](all...)
}

var tidy = strings.NewReplacer(" : ", ": ", `\"`, "", " when there was none previously", "")

// breakingKeywords takes two results of keywords.
func breakingKeywords(before, after *schema) []string {
	// A comparator clears what it has seen.
	old, next := *before, *after
	if len(next.Enum) == 0 {
		// crdify takes the end of an enum for the removal of all its values.
		old.Enum = nil
	}
	var found []string
	for _, comparator := range comparators {
		for _, text := range comparator.Compare(&old, &next).Errors {
			found = append(found, tidy.Replace(text))
		}
	}
	return append(found, unknownToCrdify(before, after)...)
}

// unknownToCrdify judges the keywords of which crdify can only say that they differ.
func unknownToCrdify(before, after *schema) (found []string) {
	note := func(breaks bool, format string, args ...any) {
		if breaks {
			found = append(found, fmt.Sprintf(format, args...))
		}
	}
	for _, rule := range after.XValidations {
		same := func(old apiextensionsv1.ValidationRule) bool { return reflect.DeepEqual(old, rule) }
		note(!slices.ContainsFunc(before.XValidations, same), "rule added: %s", rule.Rule)
	}
	wider := after.Format == "" || (after.Format == "int64" && before.Type == "integer")
	note(after.Format != before.Format && !wider, "format changed: %q -> %q", before.Format, after.Format)
	note(after.ExclusiveMaximum && !before.ExclusiveMaximum, "the maximum is now exclusive")
	note(after.ExclusiveMinimum && !before.ExclusiveMinimum, "the minimum is now exclusive")
	note(after.MultipleOf != nil && !ptr.Equal(before.MultipleOf, after.MultipleOf), "multipleOf is now %v", ptr.Deref(after.MultipleOf, 0))
	note(len(after.AllOf) > 0 && !reflect.DeepEqual(before.AllOf, after.AllOf), "allOf changed")
	note(len(after.AnyOf) > 0 && !reflect.DeepEqual(before.AnyOf, after.AnyOf), "anyOf changed")
	note(len(after.OneOf) > 0 && !reflect.DeepEqual(before.OneOf, after.OneOf), "oneOf changed")
	note(after.Not != nil && !reflect.DeepEqual(before.Not, after.Not), "not changed")
	note(after.XIntOrString && !before.XIntOrString && before.Type == "", "it must now be an integer or a string")
	note(after.XEmbeddedResource && !before.XEmbeddedResource, "it must now be a Kubernetes object")
	note(before.XEmbeddedResource && !after.XEmbeddedResource, "it is no longer a Kubernetes object")

	oldList, nextList := ptr.Deref(before.XListType, "atomic"), ptr.Deref(after.XListType, "atomic")
	note(nextList != oldList && nextList != "atomic", "list type changed: %s -> %s", oldList, nextList)
	sameKeys := slices.Equal(slices.Sorted(slices.Values(before.XListMapKeys)), slices.Sorted(slices.Values(after.XListMapKeys)))
	note(nextList == oldList && !sameKeys, "list keys changed: %v -> %v", before.XListMapKeys, after.XListMapKeys)
	return found
}
