package chart

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

// renewableJobs returns the Jobs that may be given another name, and a warning for each of the others.
// A hook is left alone, since Helm replaces it.
func renewableJobs(all []*template) (jobs map[*template]bool, warnings []string) {
	jobs = map[*template]bool{}
	for _, job := range all {
		if job.GetKind() != "Job" || job.GroupKind().Group != "batch" || textAt(job.fields, "metadata", "annotations", hookAnnotation) != "" {
			continue
		}
		user := slices.IndexFunc(all, func(t *template) bool { return t != job && namesJob(t, job.name) })
		if job.Workload || user < 0 {
			jobs[job] = true
			continue
		}
		warnings = append(warnings, fmt.Sprintf("%s keeps its name, since %s refers to it. A Job cannot be changed, so an upgrade "+
			"that changes its image or its pod fails until you delete it: select it by a label instead", job.Object, all[user].Object))
	}
	return jobs, warnings
}

// namesJob reports whether a role, or a container's command line or variables, speak of jobs and of this name.
func namesJob(t *template, job string) bool {
	var texts []string
	for _, rule := range mapsAt(t.fields, "rules") {
		texts = append(texts, fmt.Sprint(rule["resources"], rule["resourceNames"]))
	}
	for _, pod := range bundle.PodSpecs(t.Object) {
		for _, c := range slices.Concat(mapsAt(pod, "initContainers"), containersOf(pod)) {
			texts = append(texts, fmt.Sprint(c["command"], c["args"]))
			for _, v := range manifest.Maps(c, "env", "*") {
				texts = append(texts, textAt(v, "name")+"="+textAt(v, "value"))
			}
		}
	}
	name := regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(job) + `($|[^\w.-])`)
	return slices.ContainsFunc(texts, func(text string) bool {
		return strings.Contains(strings.ToLower(text), "job") && name.MatchString(text)
	})
}

// nameAfterPod ends a Job's name in a digest. A Job cannot be changed, so another takes its place, and runs, when the pod does.
// A hook would not do: before an install nothing that it calls is there, and after one, what needs it has been waited for.
func nameAfterPod(w *workload) {
	holder, key := w.t.fields, "spec"
	if w.t.Workload {
		// A task has nothing else that changes, and released charts take this digest.
		holder, key = child(w.t.fields, "spec"), "template"
	}
	helper := "pod." + w.id()
	w.t.preamble += w.define(helper, yamlgen.Template(holder[key], ""))
	holder[key] = yamlgen.Block(w.include(helper, ".") + " | trim")
	stem := strings.TrimRight(w.t.name[:min(len(w.t.name), 54)], "-.")
	child(w.t.fields, "metadata")["name"] = stem + "-" + yamlgen.Splice(w.call("digest", "("+w.include(helper, ".")+")", w.t.podPatch))
}
