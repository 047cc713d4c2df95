package crdlifecycle

import (
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/operatorhost/operatorhost/internal/kube"
)

type crdVersion = apiextensionsv1.CustomResourceDefinitionVersion

// Compare lists how the API of a CRD changes, with no cluster. Either may be nil, for a CRD that is added or removed.
// Descriptions are not compared.
func Compare(before, after *apiextensionsv1.CustomResourceDefinition) SchemaChanges {
	switch {
	case before == nil && after == nil:
		return nil
	case before == nil:
		return SchemaChanges{{CRD: after.Name, Description: "the CRD is added"}}
	case after == nil:
		return SchemaChanges{{CRD: before.Name, Description: "the CRD is removed", Breaking: true}}
	}
	changes := compareOutline(before, after)
	for _, pair := range schemaPairs(before, after) {
		for _, difference := range pair.differences {
			changes = append(changes, pair.change(difference))
		}
	}
	return changes
}

// compareOutline covers all but the schemas.
func compareOutline(before, after *definition) (changes SchemaChanges) {
	note := func(version string, breaking bool, format string, args ...any) {
		description := fmt.Sprintf(format, args...)
		changes = append(changes, SchemaChange{CRD: after.Name, Version: version, Breaking: breaking, Description: description})
	}
	if before.Spec.Scope != after.Spec.Scope {
		note("", true, "the scope changes from %s to %s", before.Spec.Scope, after.Spec.Scope)
	}
	if before.Spec.Names.Kind != after.Spec.Names.Kind {
		note("", true, "the kind changes from %s to %s", before.Spec.Names.Kind, after.Spec.Names.Kind)
	}
	for _, name := range before.Spec.Names.ShortNames {
		if !slices.Contains(after.Spec.Names.ShortNames, name) {
			note("", true, "the short name %s is removed", name)
		}
	}
	if converts(before) && !converts(after) && len(after.Spec.Versions) > 1 {
		note("", true, "the conversion webhook is removed")
	}
	if storage(before) != storage(after) {
		note("", false, "the storage version changes from %s to %s", storage(before), storage(after))
	}
	for _, old := range before.Spec.Versions {
		next := findVersion(after, old.Name)
		switch {
		case next == nil:
			note(old.Name, old.Served, "the version is removed")
		case old.Served && !next.Served:
			note(old.Name, true, "the version is no longer served")
		case old.Served:
			for _, feature := range features(&old) {
				if !slices.Contains(features(next), feature) {
					note(old.Name, true, "%s is removed", feature)
				}
			}
		}
	}
	for _, next := range after.Spec.Versions {
		old := findVersion(before, next.Name)
		switch {
		case next.Served && (old == nil || !old.Served):
			note(next.Name, false, "the version is added")
		case old != nil && next.Deprecated && !old.Deprecated:
			note(next.Name, false, "the version is deprecated")
		}
	}
	return changes
}

// features names what a version offers to clients besides its fields.
func features(v *crdVersion) (names []string) {
	if v.Subresources != nil && v.Subresources.Status != nil {
		names = append(names, "the status subresource")
	}
	if v.Subresources != nil && v.Subresources.Scale != nil {
		names = append(names, "the scale subresource")
	}
	for _, field := range v.SelectableFields {
		names = append(names, "the field selector "+field.JSONPath)
	}
	return names
}

func findVersion(crd *definition, name string) *crdVersion {
	i := slices.IndexFunc(crd.Spec.Versions, func(v crdVersion) bool { return v.Name == name })
	if i < 0 {
		return nil
	}
	return &crd.Spec.Versions[i]
}

func storage(crd *definition) string {
	name, _ := apihelpers.GetCRDStorageVersion(crd)
	return name
}

func servesNothing(crd *definition) bool { return kube.InstanceResource(crd).Version == "" }

func converts(crd *definition) bool {
	return crd.Spec.Conversion != nil && crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
}
