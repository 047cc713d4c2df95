package chart

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

const (
	crdChart  = "crds"
	crdFolder = "charts/" + crdChart + "/"
)

func hasCRDs(templates []*template) bool {
	return slices.ContainsFunc(templates, func(t *template) bool { return t.Is(manifest.CRD) })
}

// addCRDChart makes the subchart. Helm stores no subchart's sources in the release
// record, and a schema that is read from a file is never evaluated.
func addCRDChart(d *draft, version string) {
	if !hasCRDs(d.templates) {
		return
	}
	const keepComment = "Keeps the CRDs when the release is uninstalled or they are switched off.\n" +
		"Deleting a CRD deletes all of its instances, in every namespace."
	d.group(path{crdChart}, "The CustomResourceDefinitions of every operator. They upgrade with the release.")
	d.declare(path{crdChart, "enabled"}, true, aSwitch, "With false, something else must install them.")
	d.declare(path{crdChart, "keep"}, true, aSwitch, keepComment)
	defaults := yamlgen.Fields{{Key: "keep", Value: true, Comment: keepComment}}
	alone := object{}
	for _, op := range d.values.at(path{"global"}).children {
		if op.byKey["certificates"] != nil {
			alone[op.key] = object{"certificates": ""}
		}
	}
	if len(alone) > 0 {
		defaults = append(defaults, yamlgen.Field{Key: "global", Value: alone, Comment: "These let the subchart be linted alone. Its parent's values replace them."})
	}
	d.Files[crdFolder+"values.yaml"] = yamlgen.Plain(defaults)
	d.Files[crdFolder+"Chart.yaml"] = yamlgen.Plain(yamlgen.Fields{
		{Key: "apiVersion", Value: "v2"},
		{Key: "name", Value: crdChart},
		{Key: "description", Value: "The CustomResourceDefinitions of " + d.name},
		{Key: "version", Value: version},
	})
	d.notes.addIf("and .Values.crds.enabled .Values.crds.keep", "The CRDs, and their instances, stay when the release is uninstalled.")

	const policy = "helm.sh/resource-policy"
	for _, t := range d.templates {
		if !t.Is(manifest.CRD) {
			continue
		}
		annotations := child(t.fields, "metadata", "annotations")
		annotations[policy] = yamlgen.Optional{If: ".Values.keep", Value: "keep"}
		if len(clients(t)) > 0 {
			t.preamble = certificatesByDefault(d.values.at(path{"global"}), t.Owners[0])
		}
		var text []byte
		spec := child(t.fields, "spec")
		if versions, _ := spec["versions"].([]any); len(versions) > 0 {
			text = yamlgen.Plain(versions)
			spec["versions"] = yamlgen.Block(store(d.Files, "versions/"+t.File, text) + " | trim")
		}
		addSyncOptions(annotations, len(text))
	}
}

// certificatesByDefault is the subchart's part of the helper "defaults": Helm renders it before the chart, and with values of its own.
func certificatesByDefault(global *section, op *bundle.Operator) string {
	own := global.byKey[Key(op.Name)]
	if own == nil || own.byKey["certificates"] == nil {
		return ""
	}
	group := path{"global", own.key}
	return fmt.Sprintf("{{- /* With --reuse-values, a release that had no webhooks lacks this value. */}}\n"+
		"{{- if and (contains \"/charts/\" .Template.BasePath) (not %s) }}{{ $_ := set %s \"certificates\" %q }}{{ end }}\n",
		group.to("certificates").ref(), group.ref(), own.byKey["certificates"].value)
}

// store puts text in the subchart, in as many files as Helm's limit asks for,
// and returns the pipeline that reads it back.
func store(files map[string][]byte, file string, text []byte) string {
	if len(text) < maxFile {
		files[crdFolder+file] = text
		return fmt.Sprintf(".Files.Get %q", file)
	}
	var reads []string
	for len(text) > 0 {
		end := min(len(text), maxFile-1)
		if line := bytes.LastIndexByte(text[:end], '\n'); line >= 0 {
			end = line + 1
		}
		reads = append(reads, "("+store(files, fmt.Sprintf("%s.%d", file, len(reads)+1), text[:end])+")")
		text = text[end:]
	}
	return "print " + strings.Join(reads, " ")
}
