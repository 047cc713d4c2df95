package olm

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
)

type permission struct {
	Account string              `json:"serviceAccountName"`
	Rules   []rbacv1.PolicyRule `json:"rules"`
}

// authDelegator has the rules of system:auth-delegator, to which a protected metrics endpoint is often bound.
var authDelegator = []rbacv1.PolicyRule{
	{APIGroups: []string{"authentication.k8s.io"}, Resources: []string{"tokenreviews"}, Verbs: []string{"create"}},
	{APIGroups: []string{"authorization.k8s.io"}, Resources: []string{"subjectaccessreviews"}, Verbs: []string{"create"}},
}

// takeRights turns the bindings of the Deployments' accounts into permissions, for which OLM makes accounts, roles and bindings.
func (s *strategy) takeRights(c *contents) error {
	var accounts []string
	for _, d := range s.Deployments {
		if account := d.Spec.Template.Spec.ServiceAccountName; account != "" && !slices.Contains(accounts, account) {
			accounts = append(accounts, account)
		}
	}
	var absorbed []rbacv1.RoleRef
	for _, o := range manifest.Select(c.objects, manifest.RoleBinding, manifest.ClusterRoleBinding) {
		role, err := s.takeBinding(c, o, accounts)
		if err != nil {
			return err
		}
		absorbed = append(absorbed, role)
	}
	bindings := manifest.Select(c.objects, manifest.RoleBinding, manifest.ClusterRoleBinding)
	c.take(func(o *manifest.Object) bool {
		isIt := func(ref rbacv1.RoleRef) bool { return ref.Kind == o.GetKind() && ref.Name == o.GetName() }
		return slices.ContainsFunc(absorbed, isIt) && !isAggregated(o) &&
			!slices.ContainsFunc(bindings, func(binding *manifest.Object) bool { return isIt(roleOf(binding)) })
	})
	for _, account := range accounts {
		for _, o := range c.take(func(o *manifest.Object) bool { return bundle.IsAccount(o, anyNamespace, account) }) {
			if len(o.GetAnnotations()) > 0 || o.Object["imagePullSecrets"] != nil {
				c.losef("%s loses its annotations and pull secrets, as OLM makes it", o)
			}
		}
		// OLM makes only the accounts that are listed.
		if !slices.ContainsFunc(slices.Concat(s.Permissions, s.ClusterPermissions), func(p permission) bool { return p.Account == account }) {
			s.Permissions = grant(s.Permissions, account, nil)
		}
	}
	return nil
}

// takeBinding leaves the binding with its other subjects, if it has any. It returns the role if the accounts got its rules.
func (s *strategy) takeBinding(c *contents, o *manifest.Object, accounts []string) (absorbed rbacv1.RoleRef, err error) {
	rules, known, err := rulesOf(c.objects, roleOf(o))
	if err != nil || !known {
		return absorbed, err
	}
	var others []any
	for _, subject := range manifest.Maps(o.Object, "subjects", "*") {
		name, _ := subject["name"].(string)
		namespace, _ := subject["namespace"].(string)
		switch {
		case subject["kind"] != rbacv1.ServiceAccountKind || cmp.Or(namespace, o.GetNamespace()) != anyNamespace || !slices.Contains(accounts, name):
			others = append(others, subject)
		case o.Is(manifest.RoleBinding):
			s.Permissions, absorbed = grant(s.Permissions, name, rules), roleOf(o)
		default:
			s.ClusterPermissions, absorbed = grant(s.ClusterPermissions, name, rules), roleOf(o)
		}
	}
	o.Object["subjects"] = others
	c.take(func(other *manifest.Object) bool { return other == o && len(others) == 0 })
	return absorbed, nil
}

func roleOf(binding *manifest.Object) (ref rbacv1.RoleRef) {
	for _, fields := range manifest.Maps(binding.Object, "roleRef") {
		ref.Kind, _ = fields["kind"].(string)
		ref.Name, _ = fields["name"].(string)
	}
	return ref
}

// rulesOf does not know a role that only the cluster has. An aggregated one has the rules of its parts among the objects.
func rulesOf(objects []*manifest.Object, ref rbacv1.RoleRef) (rules []rbacv1.PolicyRule, known bool, err error) {
	if ref.Kind == manifest.ClusterRole.Kind && ref.Name == "system:auth-delegator" {
		return authDelegator, true, nil
	}
	i := slices.IndexFunc(objects, func(o *manifest.Object) bool { return o.IsRBAC() && o.GetKind() == ref.Kind && o.GetName() == ref.Name })
	if i < 0 {
		return nil, false, nil
	}
	role, err := manifest.As[rbacv1.ClusterRole](objects[i])
	if err != nil {
		return nil, false, err
	}
	if role.AggregationRule == nil {
		return role.Rules, true, nil
	}
	for _, o := range manifest.Select(objects, manifest.ClusterRole) {
		if slices.ContainsFunc(role.AggregationRule.ClusterRoleSelectors, selecting(o)) {
			part, err := manifest.As[rbacv1.ClusterRole](o)
			if err != nil {
				return nil, false, err
			}
			rules = append(rules, part.Rules...)
		}
	}
	return rules, len(rules) > 0, nil
}

func selecting(o *manifest.Object) func(metav1.LabelSelector) bool {
	return func(s metav1.LabelSelector) bool {
		selector, err := metav1.LabelSelectorAsSelector(&s)
		return err == nil && selector.Matches(labels.Set(o.GetLabels()))
	}
}

// isAggregated reports whether a role adds to one of the cluster's, such as "edit".
func isAggregated(o *manifest.Object) bool {
	for key := range o.GetLabels() {
		if strings.Contains(key, "aggregate-to") {
			return true
		}
	}
	return false
}

func grant(all []permission, account string, rules []rbacv1.PolicyRule) []permission {
	i := slices.IndexFunc(all, func(p permission) bool { return p.Account == account })
	if i < 0 {
		i, all = len(all), append(all, permission{Account: account, Rules: []rbacv1.PolicyRule{}})
	}
	all[i].Rules = append(all[i].Rules, rules...)
	return all
}

func coversGroup(all []permission, group string) bool {
	return slices.ContainsFunc(all, func(p permission) bool {
		return slices.ContainsFunc(p.Rules, func(r rbacv1.PolicyRule) bool {
			return slices.Contains(r.APIGroups, group) || slices.Contains(r.APIGroups, "*")
		})
	})
}

func mayEditWebhooks(all []permission, account string) bool {
	return slices.ContainsFunc(all, func(p permission) bool {
		return p.Account == account && slices.ContainsFunc(p.Rules, func(r rbacv1.PolicyRule) bool {
			return slices.ContainsFunc(r.Resources, isWebhookResource) && (slices.Contains(r.Verbs, "update") || slices.Contains(r.Verbs, "patch"))
		})
	})
}

func isWebhookResource(resource string) bool {
	return strings.HasSuffix(resource, "webhookconfigurations")
}
