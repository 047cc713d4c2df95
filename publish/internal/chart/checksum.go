package chart

import (
	"cmp"
	"strconv"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

// configurationOf returns the kinds and names of the ConfigMaps and Secrets that a pod reads.
func configurationOf(pod object) map[[2]string]bool {
	read := map[[2]string]bool{}
	note := func(kind, key string, path ...string) {
		for _, ref := range manifest.Maps(pod, path...) {
			read[[2]string{kind, textAt(ref, key)}] = true
		}
	}
	note("Secret", "secretName", "volumes", "*", "secret")
	note("ConfigMap", "name", "volumes", "*", "configMap")
	for kind, key := range map[string]string{"ConfigMap": "configMap", "Secret": "secret"} {
		note(kind, "name", "volumes", "*", "projected", "sources", "*", key)
		for _, containers := range []string{"containers", "initContainers"} {
			note(kind, "name", containers, "*", "envFrom", "*", key+"Ref")
			note(kind, "name", containers, "*", "env", "*", "valueFrom", key+"KeyRef")
		}
	}
	return read
}

// addChecksum rolls the pod when a ConfigMap or a Secret that it reads changes.
func addChecksum(w *workload, templates []*template) {
	arguments := []string{"."}
	for _, t := range templates {
		// An empty Secret is filled by someone else.
		if t.namespace == yamlgen.ReleaseNamespace && w.reads[[2]string{t.GetKind(), cmp.Or(t.alias, t.name)}] &&
			(t.Is(manifest.ConfigMap) || len(t.SecretValues()) > 0) {
			arguments = append(arguments, strconv.Quote(t.File))
		}
	}
	if len(arguments) > 1 {
		annotations := child(w.podTemplate, "metadata", "annotations")
		annotations["operatorhost.dev/config-checksum"] = yamlgen.Expr(w.call("checksum", arguments...))
		w.more(annotations, w.values.at(valuesOf(w.op, "podAnnotations")).term)
	}
}
