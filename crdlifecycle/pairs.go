package crdlifecycle

import (
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/crdlifecycle/internal/schemadiff"
)

// schemaPair is objects that have one schema now, and will have another.
type schemaPair struct {
	crd string
	// from and to are versions.
	from, to      string
	before, after *apiextensionsv1.JSONSchemaProps
	differences   []schemadiff.Difference
}

func (p schemaPair) change(d schemadiff.Difference) SchemaChange {
	change := SchemaChange{CRD: p.crd, Version: p.to, Field: d.Field, Description: d.Description}
	change.Breaking = d.Severity == schemadiff.Breaking
	if p.from != p.to {
		change.Description += fmt.Sprintf(" (against %s, from which no webhook converts)", p.from)
	}
	return change
}

func schemaPairs(before, after *definition) (pairs []schemaPair) {
	add := func(from, to *crdVersion) {
		p := schemaPair{crd: after.Name, from: from.Name, to: to.Name, before: schemaOf(from), after: schemaOf(to)}
		p.differences = schemadiff.Compare(p.before, p.after)
		if before.Spec.PreserveUnknownFields && !after.Spec.PreserveUnknownFields {
			pruned := schemadiff.Difference{Description: "unknown fields are no longer kept", Severity: schemadiff.Breaking}
			p.differences = slices.Insert(p.differences, 0, pruned)
		}
		pairs = append(pairs, p)
	}
	for _, old := range before.Spec.Versions {
		next := findVersion(after, old.Name)
		if next != nil && (old.Served || old.Storage || apihelpers.IsStoredVersion(before, old.Name)) {
			add(&old, next)
		}
	}
	// With no webhook, an object goes into another version as it is, and is pruned there.
	stored := findVersion(before, storage(before))
	if stored == nil || converts(after) {
		return pairs
	}
	onlyWay := converts(before) || (stored.Served && !apihelpers.HasServedCRDVersion(after, stored.Name))
	for _, next := range after.Spec.Versions {
		if next.Name != stored.Name && (next.Storage || (next.Served && onlyWay)) {
			add(stored, &next)
		}
	}
	return pairs
}

func schemaOf(v *crdVersion) *apiextensionsv1.JSONSchemaProps {
	if v.Schema == nil || v.Schema.OpenAPIV3Schema == nil {
		return &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: ptr.To(true)}
	}
	return v.Schema.OpenAPIV3Schema
}
