package chart

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

// ownWebhook is a webhook that the release itself serves, and that refuses requests until its pod is up.
type ownWebhook struct {
	in     *template
	fields object
	spec   admissionv1.ValidatingWebhook
}

// findOwnWebhooks reads them as they are when the release is in namespace.
func findOwnWebhooks(all []*template, namespace string) (found []ownWebhook) {
	for _, t := range all {
		if !t.Is(manifest.MutatingWebhooks, manifest.ValidatingWebhooks) {
			continue
		}
		for _, fields := range mapsAt(t.fields, "webhooks") {
			if textAt(fields, "clientConfig", "service", "namespace") != yamlgen.ReleaseNamespace || fields["failurePolicy"] == "Ignore" {
				continue
			}
			w := ownWebhook{in: t, fields: fields}
			// Its caBundle is often a placeholder that does not decode.
			readable := maps.Clone(fields)
			delete(readable, "clientConfig")
			// An API server refuses a webhook that cannot be read, and says why.
			if text, err := json.Marshal(spell(readable, namespace)); err == nil && json.Unmarshal(text, &w.spec) == nil {
				found = append(found, w)
			}
		}
	}
	return found
}

func hasAny[T ~string](items []T, wanted ...T) bool {
	return slices.ContainsFunc(items, func(item T) bool { return item == "*" || item == "*/*" || slices.Contains(wanted, item) })
}

func (w ownWebhook) coversGroup(group string) bool {
	return slices.ContainsFunc(w.spec.Rules, func(rule admissionv1.RuleWithOperations) bool { return hasAny(rule.APIGroups, group) })
}

// covers reports whether the webhook is asked about an object of one of Kubernetes' core resources, in a namespace with no labels of its own.
func (w ownWebhook) covers(resource, namespace string, objectLabels labels.Set, operations ...admissionv1.OperationType) bool {
	return selects(w.spec.NamespaceSelector, labels.Set{corev1.LabelMetadataName: namespace}) && selects(w.spec.ObjectSelector, objectLabels) &&
		slices.ContainsFunc(w.spec.Rules, func(rule admissionv1.RuleWithOperations) bool {
			return hasAny(rule.APIGroups, "") && hasAny(rule.Resources, resource) && hasAny(rule.Operations, operations...) &&
				(rule.Scope == nil || *rule.Scope != admissionv1.ClusterScope)
		})
}

func selects(selector *metav1.LabelSelector, set labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return selector == nil || err == nil && parsed.Matches(set)
}

// unblock keeps the webhook from refusing Helm's record of the release, and adds a switch that keeps it off
// the Secrets and pods of the release's namespace. It returns a warning if that switch may be needed.
func (w ownWebhook) unblock(values *chartValues, pod labels.Set) (warning string) {
	const elsewhere = "request.namespace != '" + yamlgen.ReleaseNamespace + "'"
	var covered []string
	if w.covers("secrets", values.namespace, labels.Set{"owner": "helm"}, admissionv1.Create, admissionv1.Update, admissionv1.Delete) {
		covered = append(covered, "Secrets")
		extend(w.fields, "matchConditions", object{
			"name": "not-the-helm-release-record",
			"expression": "request.resource.resource != 'secrets' || " + elsewhere + " || !has(request.name) || " +
				"!request.name.startsWith('sh.helm.release.v1." + yamlgen.Word(".Release.Name") + ".v')",
		})
	}
	if w.covers("pods", values.namespace, pod, admissionv1.Create) {
		covered = append(covered, "pods")
	}
	if len(covered) == 0 {
		return ""
	}
	value := valuesOf(w.in.Owners[0], "webhooks", "skipOwnNamespace")
	skip := values.declare(value, false, aSwitch, "Keeps the webhooks that fail closed off the Secrets and pods of the release's namespace,\n"+
		"which they would refuse while the operator is down.")
	extend(w.fields, "matchConditions", yamlgen.Optional{If: skip, Value: object{
		"name": "not-the-release-namespace", "expression": "!(request.resource.resource in ['secrets', 'pods']) || " + elsewhere,
	}})
	if len(w.spec.MatchConditions) > 0 {
		// The manifests' own conditions may already see to it.
		return ""
	}
	return fmt.Sprintf("the webhook %s fails closed and covers %s in the release's namespace, so while the operator is down it can block "+
		"an upgrade or the operator's own start: exclude that namespace in its namespaceSelector, or install with %s=true",
		w.spec.Name, strings.Join(covered, " and "), value.flag())
}
