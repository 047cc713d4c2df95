package chart

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

const (
	hookAnnotation = "helm.sh/hook"
	// configurationAnnotation marks an instance of one of the operator's CRDs that configures it.
	configurationAnnotation = "operatorhost.dev/configuration"
)

// customObjects gives a switch to each object whose kind a cluster may lack.
type customObjects struct {
	*draft
	// blocking are the chart's webhooks that refuse a request while their pod is not up.
	blocking []ownWebhook
}

func (c *customObjects) declareAll(all []*template) {
	for _, t := range all {
		// One with a condition already has a switch.
		if t.condition != "" || builtIn(t.GroupKind().Group) {
			continue
		}
		op := t.Owners[0]
		c.group(valuesOf(op, "objects"), "Objects of kinds that are not part of Kubernetes.")
		at := c.freePath(valuesOf(op, "objects"), keyOf(t.GetKind()+"-"+t.name))
		t.require(c.declare(at.to("enabled"), true, aSwitch, fmt.Sprintf("Installs %s %s, of %s.", t.GetKind(), t.name, t.GetAPIVersion())))
		if t.GroupKind().Group == "monitoring.coreos.com" {
			c.unmonitored.set(at.to("enabled"), false)
		}
		if slices.ContainsFunc(op.Configuration, func(o *manifest.Object) bool { return o.Is(t.GroupKind()) }) {
			c.configuration(t, all[slices.IndexFunc(all, func(w *template) bool { return w.Workload && w.Owners[0] == op })], at)
		}
	}
}

func builtIn(group string) bool {
	return scheme.Scheme.IsGroupRegistered(group) || group == manifest.CRD.Group || group == manifest.APIService.Group
}

// configuration installs an instance of one of the chart's own CRDs, once the cluster serves its kind. Before that only a hook can,
// with the marks by which the next upgrade adopts it. The hook is off by default, since it races with the CRD unless Helm waits.
func (c *customObjects) configuration(t, workload *template, at path) {
	guarded := slices.ContainsFunc(c.blocking, func(w ownWebhook) bool { return w.coversGroup(t.GroupKind().Group) })
	hook := c.declare(at.to("hook"), false, aSwitch,
		"Helm cannot create it along with its CRD, so the first upgrade does. With true, a hook of the install does.\n"+
			"That needs helm's --wait, and an operator that gets ready without it.")
	c.configurationHooks = append(c.configurationHooks, at.to("hook"))
	// Helm deletes what leaves a release, so the workload records the object, whose own marks an edit may remove.
	record := fmt.Sprintf("%s-%.4x", configurationAnnotation, sha256.Sum256([]byte(t.File)))
	helper := "installs." + strings.TrimSuffix(t.File, ".yaml")
	installs := c.call("installsInstance", ".", hook, lookupOf(t), lookupOf(workload), strconv.FormatBool(guarded), strconv.Quote(record))
	t.preamble += c.define(helper, []byte("{{- "+installs+" }}\n"))
	missed := fmt.Sprintf("and %s (not (%s)) .Release.IsInstall", t.condition, c.include(helper, "."))
	c.notes.addIf(missed, fmt.Sprintf("ONE MORE STEP: the operator reads %s %s, which this install could not create.\n"+
		"Unless you have made it yourself, run helm upgrade with the same chart and values, which creates it.", t.GetKind(), t.name))
	t.require(c.include(helper, "."))
	served := fmt.Sprintf(".Capabilities.APIVersions.Has %q", t.GetAPIVersion()+"/"+t.GetKind())
	child(workload.fields, "metadata", "annotations")[record] = yamlgen.Optional{
		If: yamlgen.Join("and", served, t.condition), Value: t.GetKind() + "/" + t.name,
	}

	annotations := child(t.fields, "metadata", "annotations")
	for key := range annotations {
		if strings.HasPrefix(key, hookAnnotation) {
			delete(annotations, key)
		}
	}
	annotations[hookAnnotation] = yamlgen.Optional{If: "not (" + served + ")", Value: "post-install,post-upgrade"}
	annotations[configurationAnnotation] = "true"
	// Like every other instance, it outlives the release, whose operator could not finalize it.
	annotations["helm.sh/resource-policy"] = "keep"
	annotations["meta.helm.sh/release-name"] = yamlgen.Expr(".Release.Name | quote")
	annotations["meta.helm.sh/release-namespace"] = yamlgen.ReleaseNamespace
}

// lookupOf is a list of the arguments with which lookup finds the object.
func lookupOf(t *template) string {
	return fmt.Sprintf("(list %q %q %s %q)", t.GetAPIVersion(), t.GetKind(), literal(t.namespace), t.name)
}

// ConfigurationHooks returns the values that switch the hooks of the operators' configuration objects, or nil if there are none.
func (c *Chart) ConfigurationHooks(on bool) map[string]any {
	values := Values{}
	for _, p := range c.configurationHooks {
		values.set(p, on)
	}
	return values.clone()
}

// Configuration picks the operators' configuration objects from a chart's hooks, and makes ordinary objects of them.
func Configuration(hooks []*manifest.Object) (objects []*manifest.Object) {
	for _, o := range hooks {
		if annotations := o.GetAnnotations(); annotations[configurationAnnotation] != "" {
			delete(annotations, hookAnnotation)
			o.SetAnnotations(annotations)
			objects = append(objects, o)
		}
	}
	return objects
}
