package since

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

const (
	clusterWide = "cluster-wide"
	inNamespace = "in a namespace"
)

// grant is the rights in one scope.
type grant struct {
	rules []rbacv1.PolicyRule
	// foreign names the bound roles that the manifests do not define.
	foreign []string
}

func (g grant) with(other grant) grant {
	return grant{rules: slices.Concat(g.rules, other.rules), foreign: slices.Concat(g.foreign, other.foreign)}
}

// readGrants returns them by scope. A role that is neither bound nor aggregated grants nothing.
func readGrants(objects []*manifest.Object) (map[string]grant, error) {
	grants := map[string]grant{}
	var defined roles
	for _, o := range manifest.Select(objects, manifest.Role, manifest.ClusterRole) {
		// A Role has no field that a ClusterRole lacks.
		role, err := manifest.As[rbacv1.ClusterRole](o)
		if err != nil {
			return nil, err
		}
		defined = append(defined, role)
		for label, value := range role.Labels {
			if strings.HasPrefix(label, "rbac.authorization.k8s.io/aggregate-to-") && value == "true" {
				scope := "through " + label
				grants[scope] = grants[scope].with(grant{rules: role.Rules})
			}
		}
	}
	for _, o := range manifest.Select(objects, manifest.RoleBinding, manifest.ClusterRoleBinding) {
		binding, err := manifest.As[rbacv1.RoleBinding](o)
		if err != nil {
			return nil, err
		}
		scope := inNamespace
		if o.Is(manifest.ClusterRoleBinding) {
			scope = clusterWide
		}
		grants[scope] = grants[scope].with(defined.boundBy(binding))
	}
	return grants, nil
}

type roles []*rbacv1.ClusterRole

func (all roles) boundBy(binding *rbacv1.RoleBinding) grant {
	ref := binding.RoleRef
	for _, role := range all {
		sameNamespace := role.Namespace == "" || binding.Namespace == "" || role.Namespace == binding.Namespace
		inReach := ref.Kind == manifest.ClusterRole.Kind || sameNamespace
		if role.Kind == ref.Kind && role.Name == ref.Name && inReach {
			return grant{rules: slices.Concat(role.Rules, all.aggregatedInto(role))}
		}
	}
	return grant{foreign: []string{"the " + ref.Kind + " " + ref.Name}}
}

func (all roles) aggregatedInto(role *rbacv1.ClusterRole) (rules []rbacv1.PolicyRule) {
	if role.AggregationRule == nil {
		return nil
	}
	for _, wanted := range role.AggregationRule.ClusterRoleSelectors {
		selector, err := metav1.LabelSelectorAsSelector(&wanted)
		for _, other := range all {
			if err == nil && other.Kind == role.Kind && selector.Matches(labels.Set(other.Labels)) {
				rules = append(rules, other.Rules...)
			}
		}
	}
	return rules
}
