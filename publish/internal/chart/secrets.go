package chart

import (
	"fmt"
	"slices"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

// withholdSecrets moves the values of Secrets out of the chart's files.
func withholdSecrets(d *draft) {
	for _, t := range d.templates {
		if !t.Is(manifest.Secret) {
			continue
		}
		// It repeats the values.
		for _, annotations := range manifest.Maps(t.fields, "metadata", "annotations") {
			delete(annotations, "kubectl.kubernetes.io/last-applied-configuration")
		}
		refs := t.SecretValues()
		for _, wired := range t.Wired {
			refs["stringData"] = slices.DeleteFunc(refs["stringData"], func(ref bundle.Ref) bool { return ref.Key == wired.Key })
			if wired.HasText {
				d.Warnings = append(d.Warnings, fmt.Sprintf("the text around the placeholders in the key %q of %s is written to the chart: "+
					"make any secret part of it a parameter", wired.Key, t.Object))
			}
		}
		if len(refs["data"])+len(refs["stringData"]) == 0 {
			continue
		}
		key := t.GetName()
		if t.GetNamespace() != yamlgen.ReleaseNamespace {
			key = t.GetNamespace() + "/" + key
		}
		values := valuesOf(t.Owners[0], "secrets", key)
		d.group(values, "This Secret's values are not kept in the chart. While all are empty it is not installed,\n"+
			"and you can create it yourself. Those under data are in base64.")
		var terms []string
		for _, section := range []string{"data", "stringData"} {
			for _, ref := range refs[section] {
				value := values.to(section, ref.Key)
				d.Withheld.set(value, ref.In[ref.Key])
				terms = append(terms, d.declare(value, "", aText, ""))
				ref.Set(d.text(value.ref()))
			}
		}
		t.condition = anyOf(terms...)
		advice := fmt.Sprintf("set the values under %s, or create it yourself", values.flag())
		d.Warnings = append(d.Warnings, fmt.Sprintf("the values of %s are not written to the chart. deploy passes them; with helm, %s", t.Object, advice))
		d.notes.addUnless(t.condition, fmt.Sprintf("%s was not installed: %s.", t.Object, advice))
	}
}
