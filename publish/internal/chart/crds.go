package chart

import (
	"fmt"
	"slices"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

const (
	crdChart  = "crds"
	crdFolder = "charts/" + crdChart + "/"
)

func (b *builder) hasCRDs() bool {
	return slices.ContainsFunc(b.templates, func(t *template) bool { return t.Is(manifest.CRD) })
}

// crds makes the subchart. Helm stores no subchart's sources in the release
// record, and a schema that is read from a file is never evaluated.
func (b *builder) crds() {
	if !b.hasCRDs() {
		return
	}
	const keepComment = "Keeps the CRDs when the release is uninstalled or they are switched off.\nDeleting a CRD deletes all of its instances, in every namespace."
	b.declare(path{crdChart}, nil, "The CustomResourceDefinitions of every operator. They upgrade with the release.")
	b.declare(path{crdChart, "enabled"}, true, "With false, something else must install them.")
	b.declare(path{crdChart, "keep"}, true, keepComment)
	b.Files[crdFolder+"values.yaml"] = yamlgen.Plain(yamlgen.Fields{{Key: "keep", Value: true, Comment: keepComment}})
	b.Files[crdFolder+"Chart.yaml"] = yamlgen.Plain(yamlgen.Fields{
		{Key: "apiVersion", Value: "v2"},
		{Key: "name", Value: crdChart},
		{Key: "description", Value: "The CustomResourceDefinitions of " + b.name},
		{Key: "version", Value: version},
	})
	b.notes = append(b.notes, "{{- if and .Values.crds.enabled .Values.crds.keep }}\n\nThe CRDs, and their instances, stay when the release is uninstalled.\n{{- end }}")

	const policy = "helm.sh/resource-policy"
	for _, t := range b.templates {
		if !t.Is(manifest.CRD) {
			continue
		}
		metadata := child(t.fields, "metadata")
		annotations := child(metadata, "annotations")
		if delete(annotations, policy); len(annotations) > 0 {
			annotations[policy] = yamlgen.Optional{If: ".Values.keep", Value: "keep"}
		} else {
			metadata["annotations"] = yamlgen.Optional{If: ".Values.keep", Value: map[string]any{policy: "keep"}}
		}
		spec := child(t.fields, "spec")
		if versions, _ := spec["versions"].([]any); len(versions) > 0 {
			file := "versions/" + t.File
			b.Files[crdFolder+file] = yamlgen.Plain(versions)
			spec["versions"] = yamlgen.Block(fmt.Sprintf(".Files.Get %q | trim", file))
		}
	}
}
