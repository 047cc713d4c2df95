package bundle

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
)

// nameAccount gives the pod's ServiceAccount its published name, everywhere. It may return a warning.
func (op *Operator) nameAccount(options *model.Publish) (warning string, err error) {
	pod := &op.Deployment.Spec.Template.Spec
	old := cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount, "default")
	op.Account = cmp.Or(options.ServiceAccount, op.Name)
	if options.KeepServiceAccount {
		op.Account = cmp.Or(options.ServiceAccount, old)
	}
	find := func(name string) int {
		return slices.IndexFunc(op.Objects, func(o *manifest.Object) bool { return IsAccount(o, op.Namespace, name) })
	}
	renamed, defined := op.Account != old, find(old) >= 0
	// Kubernetes makes "default" itself, and an account that the manifests only refer to is someone else's.
	op.CreateAccount = op.Account != "default" && (defined || renamed)

	if taken := find(op.Account); renamed && taken >= 0 {
		return "", fmt.Errorf("operator %q: its pod's ServiceAccount %q cannot be renamed to %q, which %s defines for another use: "+
			"choose a name with publish.WithServiceAccount",
			op.Name, old, op.Account, op.Objects[taken].Source)
	}
	// An account that no manifest named has no outside bindings to lose.
	generated := defined && op.Objects[find(old)].Generated
	if !defined {
		op.Objects = append(op.Objects,
			&manifest.Object{Source: "the AppHost", Unstructured: unstructured.Unstructured{Object: map[string]any{
				"apiVersion": "v1", "kind": "ServiceAccount", "metadata": map[string]any{"name": old, "namespace": op.Namespace},
			}}})
	}
	user := regexp.MustCompile(`(system:serviceaccount:` + regexp.QuoteMeta(op.Namespace) + `:)` + regexp.QuoteMeta(old) + `($|[^a-z0-9.-])`)
	for _, o := range op.Objects {
		for _, ref := range AccountRefs(o, op.Namespace, old) {
			ref.Set(op.Account)
		}
		if renamed && !o.Is(manifest.CRD, manifest.Secret) {
			renameUser(o.Object, user, "${1}"+op.Account+"${2}")
		}
	}
	pod.ServiceAccountName, pod.DeprecatedServiceAccount = op.Account, ""
	if renamed && !generated {
		warning = fmt.Sprintf("its ServiceAccount %q is published as %q. The manifests' bindings follow, but any made elsewhere do not: "+
			"keep the name with publish.WithServiceAccount(%q)",
			old, op.Account, old)
	}
	return warning, nil
}

// renameUser changes the name by which the API server knows an account, as subjects and expressions spell it.
func renameUser(node any, user *regexp.Regexp, replacement string) any {
	switch node := node.(type) {
	case string:
		return user.ReplaceAllString(node, replacement)
	case []any:
		for i := range node {
			node[i] = renameUser(node[i], user, replacement)
		}
	case map[string]any:
		for key := range node {
			node[key] = renameUser(node[key], user, replacement)
		}
	}
	return node
}

// IsAccount reports whether o is the ServiceAccount of that name.
func IsAccount(o *manifest.Object, namespace, name string) bool {
	return o.Is(manifest.ServiceAccount) && o.GetNamespace() == namespace && o.GetName() == name
}

// Ref is one field of an object.
type Ref struct {
	In  map[string]any
	Key string
}

// Set changes the field.
func (r Ref) Set(value any) { r.In[r.Key] = value }

// AccountRefs returns the fields of o that name the ServiceAccount.
func AccountRefs(o *manifest.Object, namespace, name string) []Ref {
	var refs []Ref
	add := func(key string, holders ...map[string]any) {
		for _, holder := range holders {
			if holder[key] == name {
				refs = append(refs, Ref{holder, key})
			}
		}
	}
	switch {
	case o.Is(manifest.RoleBinding, manifest.ClusterRoleBinding):
		for _, subject := range manifest.Maps(o.Object, "subjects", "*") {
			in, _ := subject["namespace"].(string)
			if subject["kind"] == "ServiceAccount" && cmp.Or(in, o.GetNamespace()) == namespace {
				add("name", subject)
			}
		}
	case o.GetKind() == "FlowSchema":
		for _, account := range manifest.Maps(o.Object, "spec", "rules", "*", "subjects", "*", "serviceAccount") {
			if account["namespace"] == namespace {
				add("name", account)
			}
		}
	case o.GetNamespace() != namespace:
	case o.Is(manifest.ServiceAccount):
		add("name", manifest.Maps(o.Object, "metadata")...)
	case o.Is(manifest.Secret):
		add("kubernetes.io/service-account.name", manifest.Maps(o.Object, "metadata", "annotations")...)
	default:
		add("serviceAccountName", PodSpecs(o)...)
		add("serviceAccount", PodSpecs(o)...)
	}
	return refs
}

// PodSpecs returns the pod specification of a built-in workload, and nothing for other objects.
func PodSpecs(o *manifest.Object) []map[string]any {
	switch kind := o.GroupKind(); {
	case kind.Group == "" && kind.Kind == "Pod":
		return manifest.Maps(o.Object, "spec")
	case kind.Group == "batch" && kind.Kind == "CronJob":
		return manifest.Maps(o.Object, "spec", "jobTemplate", "spec", "template", "spec")
	case kind.Group == "apps" || kind.Group == "batch":
		return manifest.Maps(o.Object, "spec", "template", "spec")
	}
	return nil
}
