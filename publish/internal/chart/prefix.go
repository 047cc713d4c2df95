package chart

import (
	"fmt"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

// prefixedKinds are the cluster-scoped kinds whose names are free, by their resource.
// The name of a CRD or an APIService is fixed by its group.
var prefixedKinds = map[string]string{
	"clusterroles": "ClusterRole", "clusterrolebindings": "ClusterRoleBinding",
	"mutatingwebhookconfigurations": "MutatingWebhookConfiguration", "validatingwebhookconfigurations": "ValidatingWebhookConfiguration",
	"mutatingadmissionpolicies": "MutatingAdmissionPolicy", "mutatingadmissionpolicybindings": "MutatingAdmissionPolicyBinding",
	"validatingadmissionpolicies": "ValidatingAdmissionPolicy", "validatingadmissionpolicybindings": "ValidatingAdmissionPolicyBinding",
	"clusterissuers": "ClusterIssuer", "priorityclasses": "PriorityClass", "flowschemas": "FlowSchema",
}

// declarePrefixes lets two releases share a cluster, by renaming what lies outside their namespaces.
func declarePrefixes(d *draft, all workloads) {
	renamed, isPrefixed := map[identity]yamlgen.Expr{}, map[string]bool{}
	for _, kind := range prefixedKinds {
		isPrefixed[kind] = true
	}
	for _, t := range d.templates {
		if isPrefixed[t.GetKind()] || t.IsRBAC() && t.namespace != yamlgen.ReleaseNamespace {
			prefix := d.declare(valuesOf(t.Owners[0], "clusterPrefix"), "", aPrefix,
				"Goes before the names of cluster-wide objects, so that two releases can share a cluster.\nOnly one of them can install the CRDs.")
			name := yamlgen.Expr(d.call("prefixed", prefix, literal(t.name)))
			renamed[identity{t.GetKind(), t.namespace, t.name}], child(t.fields, "metadata")["name"] = name, name
		}
	}
	follow := func(holder object, key, kind, namespace string) {
		if name, ok := renamed[identity{kind, namespace, textAt(holder, key)}]; ok {
			holder[key] = name
		}
	}
	for _, w := range all {
		if name, ok := renamed[identity{"PriorityClass", "", w.priorityClass}]; ok {
			term := w.at.to("priorityClassName").ref()
			w.pod["priorityClassName"] = yamlgen.Optional{If: term, Value: yamlgen.Expr(
				fmt.Sprintf("ternary (%s) (%s) (eq (toString %s) %q)", name, d.text(term), term, w.priorityClass))}
		}
	}
	for _, t := range d.templates {
		for _, ref := range slices.Concat(manifest.Maps(t.fields, "roleRef"), manifest.Maps(t.fields, "spec", "issuerRef")) {
			if kind := textAt(ref, "kind"); kind == "Role" {
				follow(ref, "name", kind, t.namespace)
			} else {
				follow(ref, "name", kind, "")
			}
		}
		if policy, ok := strings.CutSuffix(t.GetKind(), "Binding"); ok && !t.IsRBAC() {
			for _, spec := range manifest.Maps(t.fields, "spec") {
				follow(spec, "policyName", policy, "")
			}
		}
		for _, pod := range bundle.PodSpecs(t.Object) {
			follow(pod, "priorityClassName", "PriorityClass", "")
		}
		if !t.IsRBAC() {
			continue
		}
		for _, rule := range manifest.Maps(t.fields, "rules", "*") {
			names, _ := rule["resourceNames"].(list)
			for _, resource := range textsAt(rule, "resources") {
				for i := range names {
					text, _ := names[i].(string)
					if name, ok := renamed[identity{prefixedKinds[resource], "", text}]; ok {
						names[i] = name
					}
				}
			}
		}
	}
}
