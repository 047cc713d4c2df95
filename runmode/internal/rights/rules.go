package rights

import (
	"context"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	rbacclient "k8s.io/client-go/kubernetes/typed/rbac/v1"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/project"
)

// rulesOf returns what a role allows, and its definition if the manifests have one.
func rulesOf(
	ctx context.Context, cluster rbacclient.RbacV1Interface, p *project.Project, ref rbacv1.RoleRef, namespace string,
) ([]rbacv1.PolicyRule, *manifest.Object, error) {
	for _, o := range manifest.Select(p.Objects, manifest.Role, manifest.ClusterRole) {
		if o.GetKind() != ref.Kind || o.GetName() != ref.Name || o.Is(manifest.Role) && o.GetNamespace() != namespace {
			continue
		}
		role, err := manifest.As[rbacv1.ClusterRole](o)
		if err != nil {
			return nil, nil, err
		}
		if role.AggregationRule == nil {
			return role.Rules, o, nil
		}
		all, err := clusterRolesOnceDeployed(ctx, cluster, p)
		if err != nil {
			return nil, nil, err
		}
		rules, err := aggregate(role, all, map[string]bool{})
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", o.Source, err)
		}
		return rules, o, nil
	}
	rules, err := rulesInCluster(ctx, cluster, ref, namespace)
	// A binding to a role that is missing grants nothing, here as in a pod.
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, nil, fmt.Errorf("reading %s %s: %w", ref.Kind, ref.Name, err)
	}
	return rules, nil, nil
}

func rulesInCluster(ctx context.Context, cluster rbacclient.RbacV1Interface, ref rbacv1.RoleRef, namespace string) ([]rbacv1.PolicyRule, error) {
	if namespace != "" {
		role, err := cluster.Roles(namespace).Get(ctx, ref.Name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		return role.Rules, nil
	}
	role, err := cluster.ClusterRoles().Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return role.Rules, nil
}

// clusterRolesOnceDeployed lays the manifests' ClusterRoles over the cluster's,
// so that a deployed copy's older rules count for nothing.
func clusterRolesOnceDeployed(ctx context.Context, cluster rbacclient.RbacV1Interface, p *project.Project) ([]rbacv1.ClusterRole, error) {
	list, err := cluster.ClusterRoles().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing ClusterRoles to aggregate: %w", err)
	}
	all := list.Items
	for _, o := range manifest.Select(p.Objects, manifest.ClusterRole) {
		role, err := manifest.As[rbacv1.ClusterRole](o)
		if err != nil {
			return nil, err
		}
		all = append(slices.DeleteFunc(all, func(other rbacv1.ClusterRole) bool { return other.Name == role.Name }), *role)
	}
	return all, nil
}

// aggregate does what the cluster's controller would. Leaving it to that one
// would need labels on our copies, which other roles select too.
func aggregate(role *rbacv1.ClusterRole, all []rbacv1.ClusterRole, visited map[string]bool) ([]rbacv1.PolicyRule, error) {
	visited[role.Name] = true
	if role.AggregationRule == nil {
		return role.Rules, nil
	}
	var rules []rbacv1.PolicyRule
	for _, terms := range role.AggregationRule.ClusterRoleSelectors {
		selector, err := metav1.LabelSelectorAsSelector(&terms)
		if err != nil {
			return nil, fmt.Errorf("the aggregationRule of ClusterRole %s is not valid: %w", role.Name, err)
		}
		for _, part := range all {
			if visited[part.Name] || !selector.Matches(labels.Set(part.Labels)) {
				continue
			}
			more, err := aggregate(&part, all, visited)
			if err != nil {
				return nil, err
			}
			rules = append(rules, more...)
		}
	}
	return rules, nil
}
