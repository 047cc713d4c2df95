package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

// bindings has both kinds, whose fields are the same.
func (in Install) bindings() []*rbacv1.RoleBinding {
	return typed[rbacv1.RoleBinding](in.Objects, manifest.RoleBinding, manifest.ClusterRoleBinding)
}

// IsBuiltInRole reports whether every cluster has a role of this name.
func IsBuiltInRole(name string) bool {
	return strings.HasPrefix(name, "system:") ||
		slices.Contains([]string{"cluster-admin", "admin", "edit", "view", "extension-apiserver-authentication-reader"}, name)
}

func (in Install) missingRoles() (found []string) {
	for _, b := range in.bindings() {
		kind := schema.GroupKind{Group: rbacv1.GroupName, Kind: b.RoleRef.Kind}
		if !IsBuiltInRole(b.RoleRef.Name) && in.find(kind, b.Namespace, b.RoleRef.Name) == nil {
			found = append(found, fmt.Sprintf("%s %s names %s %s", b.Kind, b.Name, b.RoleRef.Kind, b.RoleRef.Name))
		}
	}
	return found
}

// missingSubjects passes over an account in another namespace, such as a monitoring system's, unless it looks like a slip.
func (in Install) missingSubjects() (found []string) {
	accounts := manifest.Select(in.Objects, manifest.ServiceAccount)
	for _, b := range in.bindings() {
		for _, s := range b.Subjects {
			namespace := cmp.Or(s.Namespace, b.Namespace)
			if s.Kind != rbacv1.ServiceAccountKind || in.find(manifest.ServiceAccount, namespace, s.Name) != nil {
				continue
			}
			own := namespace == in.Namespace && s.Name != "default" && s.Name != in.Pod.Spec.ServiceAccountName
			misplaced := slices.ContainsFunc(accounts, func(o *manifest.Object) bool { return o.GetName() == s.Name })
			if own || misplaced || namespace == "system" && in.Namespace != "system" {
				found = append(found, fmt.Sprintf("%s %s names %s/%s", b.Kind, b.Name, cmp.Or(namespace, "(no namespace)"), s.Name))
			}
		}
	}
	return found
}

func (in Install) missingAccount() []string {
	name := in.Pod.Spec.ServiceAccountName
	if name == "default" || in.find(manifest.ServiceAccount, in.Namespace, name) != nil {
		return nil
	}
	return []string{name}
}

// lostRules passes over a role that gets the same rules back from those that it selects.
func (in Install) lostRules() (found []string) {
	roles := typed[rbacv1.ClusterRole](in.Objects, manifest.ClusterRole)
	for _, role := range roles {
		if role.AggregationRule == nil {
			continue
		}
		var gathered []rbacv1.PolicyRule
		for _, other := range roles {
			if other.AggregationRule == nil && selectsRole(role.AggregationRule, other) {
				gathered = append(gathered, other.Rules...)
			}
		}
		if covered, _ := validation.Covers(gathered, role.Rules); !covered {
			found = append(found, role.Name)
		}
	}
	return found
}

func selectsRole(rule *rbacv1.AggregationRule, role *rbacv1.ClusterRole) bool {
	return slices.ContainsFunc(rule.ClusterRoleSelectors, func(s metav1.LabelSelector) bool {
		selector, err := metav1.LabelSelectorAsSelector(&s)
		return err == nil && selector.Matches(labels.Set(role.Labels))
	})
}

// Grants reports whether the roles among objects have all that a rule asks for.
func Grants(objects []*manifest.Object, rule rbacv1.PolicyRule) bool {
	var rules []rbacv1.PolicyRule
	for _, role := range typed[rbacv1.ClusterRole](objects, manifest.ClusterRole, manifest.Role) {
		rules = append(rules, role.Rules...)
	}
	covered, _ := validation.Covers(rules, []rbacv1.PolicyRule{rule})
	return covered
}
