package chart

import (
	"slices"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

// ownPolicies returns the manifests' objects of a kind that select the operator's pod.
func ownPolicies(set *templateSet, op *bundle.Operator, kind, selector string) []*template {
	return slices.DeleteFunc(set.owned(op), func(t *template) bool {
		return t.GetKind() != kind || t.namespace != yamlgen.ReleaseNamespace ||
			len(manifest.Maps(t.fields, "spec", selector, "matchLabels")) > 0 && !selectsPod(op, t.fields, "spec", selector, "matchLabels")
	})
}

func podSelector(w *workload) any { return child(w.t.fields, "spec")["selector"] }

// declareNetwork covers the metrics and the NetworkPolicy. Webhook ports are open to
// all, as no selector can name the API server on every kind of cluster.
func declareNetwork(d *draft, w *workload) {
	op := w.op
	webhooks, services := webhookPorts(d.templateSet, op)
	metrics := declareMetrics(d, w, services)
	values := valuesOf(op, "networkPolicy")
	add := func(suffix, condition string, rules list) {
		d.add(op, "networking.k8s.io/v1", "NetworkPolicy", d.freeName("NetworkPolicy", op.Name, suffix), condition, object{"spec": object{
			"podSelector": podSelector(w), "policyTypes": list{"Ingress"}, "ingress": rules,
		}})
	}
	var rules list
	if len(webhooks) > 0 {
		rules = list{object{"ports": webhooks}}
	}
	if own := ownPolicies(d.templateSet, op, "NetworkPolicy", "podSelector"); len(own) > 0 {
		enabled := d.declare(values.to("enabled"), true, aSwitch, "Installs the manifests' NetworkPolicies.")
		for _, t := range own {
			t.require(enabled)
		}
		if len(rules) > 0 {
			add("webhooks", yamlgen.Join("and", enabled, d.declare(values.to("openWebhooks"), false, aSwitch,
				"Also opens the webhook ports to all. Set it if those policies keep the API server out.")), rules)
		}
		return
	}
	enabled := d.declare(values.to("enabled"), false, aSwitch,
		"Closes all of the pod's ports but those of its webhooks and metrics. Outgoing traffic is not limited.")
	from := d.declare(values.to("metricsFrom"), list{}, aList, "The peers that may read metrics. Empty means all.")
	extra := d.declare(values.to("extraIngress"), list{}, aList, "Further ingress rules.")
	add("ingress", enabled, append(rules, object{"ports": list{object{"port": metrics, "protocol": "TCP"}}, "from": d.structure(from)}, d.structure(extra)))
}

func declareDisruptionBudget(d *draft, w *workload) {
	op := w.op
	values := valuesOf(op, "podDisruptionBudget")
	own := ownPolicies(d.templateSet, op, "PodDisruptionBudget", "selector")
	enabled := d.declare(values.to("enabled"), len(own) > 0, aSwitch, "Limits how many of the pods a drain may evict at once.")
	for _, t := range own {
		t.require(enabled)
	}
	if len(own) > 0 {
		return
	}
	most := d.declare(values.to("maxUnavailable"), 1, aShare, "A number or a percentage.")
	least := d.declare(values.to("minAvailable"), nil, aShare, "If set, it is used in place of maxUnavailable.")
	d.add(op, "policy/v1", "PodDisruptionBudget", d.freeName("PodDisruptionBudget", op.Name, "budget"), enabled, object{"spec": object{
		"selector":       podSelector(w),
		"minAvailable":   yamlgen.Optional{If: isSet(least), Value: yamlgen.Expr("toJson " + least)},
		"maxUnavailable": yamlgen.Optional{If: `kindIs "invalid" ` + least, Value: yamlgen.Expr("toJson " + most)},
	}})
}
