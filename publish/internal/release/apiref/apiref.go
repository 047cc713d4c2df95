// Package apiref is a release's API reference, which comes from the schemas of its CRDs.
package apiref

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/release/artifact"
	"github.com/operatorhost/operatorhost/publish/internal/release/markdown"
)

type schema = apiextensionsv1.JSONSchemaProps

// Format writes api.md.
type Format struct{}

// Build implements artifact.Format.
func (Format) Build(in *artifact.Input) (artifact.Output, error) {
	crds := map[string]*kube.CRD{}
	for _, o := range manifest.Select(in.WithCRDs.Bundle.Objects(), manifest.CRD) {
		crd, err := bundle.AsCRD(o)
		if err != nil {
			return artifact.Output{}, err
		}
		crds[crd.Spec.Group+" "+crd.Spec.Names.Kind] = crd
	}
	var index, sections bytes.Buffer
	for _, key := range slices.Sorted(maps.Keys(crds)) {
		crd := crds[key]
		for _, version := range crd.Spec.Versions {
			if !version.Served {
				continue
			}
			title := fmt.Sprintf("%s (%s/%s)", crd.Spec.Names.Kind, crd.Spec.Group, version.Name)
			anchor := strings.NewReplacer(" ", "-", "(", "", ")", "", ".", "", "/", "").Replace(strings.ToLower(title))
			fmt.Fprintf(&index, "- [%s](#%s)\n", title, anchor)
			fmt.Fprintf(&sections, "\n## %s\n\n", title)
			writeVersion(&sections, crd, version)
		}
	}
	page := fmt.Appendf(nil, "# API reference of %s %s\n\n%s%s", in.Chart.Name, in.Version.Typed,
		cmp.Or(index.String(), "This release has no custom resources.\n"), &sections)
	return artifact.Output{Files: map[string][]byte{"api.md": page}}, nil
}

func writeVersion(page *bytes.Buffer, crd *kube.CRD, version apiextensionsv1.CustomResourceDefinitionVersion) {
	root := &schema{}
	if version.Schema != nil && version.Schema.OpenAPIV3Schema != nil {
		root = version.Schema.OpenAPIV3Schema
	}
	if version.Deprecated {
		page.WriteString("**Deprecated.**")
		if version.DeprecationWarning != nil {
			page.WriteString(" " + markdown.Text(*version.DeprecationWarning))
		}
		page.WriteString("\n\n")
	}
	if text := strings.TrimSpace(markdown.Text(root.Description) + " " + strings.Join(constraints(root), " ")); text != "" {
		page.WriteString(text + "\n\n")
	}
	fmt.Fprintf(page, "Scope: %s. Resource: `%s`.", crd.Spec.Scope, crd.Name)
	if short := crd.Spec.Names.ShortNames; len(short) > 0 {
		fmt.Fprintf(page, " Short names: `%s`.", strings.Join(short, "`, `"))
	}
	if version.Storage && len(crd.Spec.Versions) > 1 {
		page.WriteString(" Objects are stored in this version.")
	}
	page.WriteString("\n")
	if fields := rows("", root); len(fields) > 0 {
		page.WriteString("\n| Field | Type | Required | Description |\n|---|---|---|---|\n" + strings.Join(fields, ""))
	}
}

// rows has a line for each field below path, whose schema is s.
func rows(path string, s *schema) (lines []string) {
	switch {
	case s.Items != nil && s.Items.Schema != nil:
		return rows(path+"[]", s.Items.Schema)
	case s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
		return rows(path+".*", s.AdditionalProperties.Schema)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		if path == "" && slices.Contains([]string{"apiVersion", "kind", "metadata"}, name) {
			continue
		}
		field, full, required := s.Properties[name], strings.TrimPrefix(path+"."+name, "."), ""
		if slices.Contains(s.Required, name) {
			required = "yes"
		}
		text := strings.TrimSpace(markdown.Text(field.Description) + " " + strings.Join(constraints(&field), " "))
		lines = append(lines, fmt.Sprintf("| %s | %s | %s | %s |\n", markdown.Code(full), typeOf(&field), required, text))
		lines = append(lines, rows(full, &field)...)
	}
	return lines
}
