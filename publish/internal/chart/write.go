package chart

import (
	"fmt"
	"strings"

	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

// maxFile is the size at which Helm refuses a chart's file.
const maxFile = 5 << 20

// write turns a finished draft into its files.
func write(d *draft, h heading) error {
	if err := d.values.checkDefaults(nil); err != nil {
		return err
	}
	for _, t := range d.templates {
		text := t.text(d.helpers)
		if len(text) > maxFile {
			return fmt.Errorf("%s: %s %s is larger than the 5 MiB that Helm allows a file, and than a cluster stores: make it smaller", t.Source, t.GetKind(), t.name)
		}
		d.Files[t.path()] = text
	}
	own, err := readExtras(h.bundle.Operators, &d.values)
	if err != nil {
		return err
	}
	if d.Files[defaultsPath], err = d.seal(own.defaults); err != nil {
		return err
	}
	schema, err := d.values.schemaFile()
	if err != nil {
		return err
	}
	d.Files["Chart.yaml"] = yamlgen.Plain(h.chartFile(hasCRDs(d.templates)))
	d.Files["values.yaml"] = yamlgen.Plain(d.values.fields())
	d.Files["values.schema.json"] = schema
	d.Files["README.md"] = readme(h, &d.values, own.readme)
	d.Files["templates/_helpers.tpl"] = []byte(d.named(strings.Replace(generalHelpers, "DIGEST", d.values.digest(), 1)))
	d.Files["templates/_pods.tpl"] = []byte(d.named(podHelpers))
	d.Files["templates/extra-objects.yaml"] = []byte(d.named(extraObjects))
	d.Files["templates/NOTES.txt"] = d.notes.file(d.helpers, h.bundle)
	d.Files[".helmignore"] = []byte(".apphost-output\n.DS_Store\n.git/\n")
	return own.addTo(d.Files)
}
