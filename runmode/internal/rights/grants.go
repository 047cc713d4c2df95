// Package rights works out what the manifests' roles allow an operator's pod to do.
package rights

import (
	"cmp"
	"context"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	rbacclient "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/project"
)

// Account is a ServiceAccount.
type Account struct{ Namespace, Name string }

// AccountOf returns the one that the operator's pod has.
func AccountOf(p *project.Project) Account {
	return Account{Namespace: p.Namespace, Name: cmp.Or(p.Deployment.Spec.Template.Spec.ServiceAccountName, "default")}
}

// User is the account's name in the API server's messages.
func (a Account) User() string { return "system:serviceaccount:" + a.Namespace + ":" + a.Name }

// boundBy reports whether a binding applies to the account, by name or through a group.
func (a Account) boundBy(binding *rbacv1.RoleBinding) bool {
	return slices.ContainsFunc(binding.Subjects, func(s rbacv1.Subject) bool {
		switch s.Kind {
		case rbacv1.ServiceAccountKind:
			return s.Name == a.Name && cmp.Or(s.Namespace, binding.Namespace, a.Namespace) == a.Namespace
		case rbacv1.UserKind:
			return s.Name == a.User()
		}
		return s.Name == "system:authenticated" || s.Name == "system:serviceaccounts" || s.Name == "system:serviceaccounts:"+a.Namespace
	})
}

// Grant is a binding of the pod's account, with what its role allows.
type Grant struct {
	// RoleBinding has no namespace if it is a ClusterRoleBinding, which has the same fields.
	*rbacv1.RoleBinding
	// Source is where the manifests have the binding.
	Source string
	Rules  []rbacv1.PolicyRule
	// Role is nil for one that the manifests do not define.
	Role *manifest.Object
}

// RoleNamespace is empty for a ClusterRole.
func (g Grant) RoleNamespace() string {
	if g.RoleRef.Kind == manifest.Role.Kind {
		return g.Namespace
	}
	return ""
}

// Grants is all that the manifests give a pod.
type Grants []Grant

// Read takes from the cluster the roles that the manifests bind and do not define.
func Read(ctx context.Context, cluster rbacclient.RbacV1Interface, p *project.Project) (grants Grants, err error) {
	for _, o := range manifest.Select(p.Objects, manifest.ClusterRoleBinding, manifest.RoleBinding) {
		g := Grant{Source: o.Source}
		if g.RoleBinding, err = manifest.As[rbacv1.RoleBinding](o); err != nil {
			return nil, err
		}
		if o.Is(manifest.ClusterRoleBinding) {
			g.Namespace = ""
		}
		if !AccountOf(p).boundBy(g.RoleBinding) {
			continue
		}
		if g.Rules, g.Role, err = rulesOf(ctx, cluster, p, g.RoleRef, g.RoleNamespace()); err != nil {
			return nil, err
		}
		grants = append(grants, g)
	}
	return grants, nil
}

// everybody is what Kubernetes' default roles give each service account.
var everybody = []rbacv1.PolicyRule{
	{Verbs: []string{"get"}, NonResourceURLs: []string{
		"/api", "/api/*", "/apis", "/apis/*", "/healthz", "/livez", "/readyz", "/openapi", "/openapi/*", "/version", "/version/",
		"/.well-known/openid-configuration*", "/openid/v1/jwks*",
	}},
	{
		Verbs: []string{"create"}, APIGroups: []string{"authorization.k8s.io", "authentication.k8s.io"},
		Resources: []string{"selfsubjectaccessreviews", "selfsubjectrulesreviews", "selfsubjectreviews"},
	},
	{Verbs: []string{"get", "list", "watch"}, APIGroups: []string{"certificates.k8s.io"}, Resources: []string{"clustertrustbundles"}},
}

// Allow reports whether the pod would have a right.
func (all Grants) Allow(r Right) bool {
	return r.coveredBy(everybody...) || slices.ContainsFunc(all, func(g Grant) bool { return g.reaches(r) && r.coveredBy(g.Rules...) })
}

func (g Grant) reaches(r Right) bool { return g.Namespace == "" || g.Namespace == r.Namespace }

func (r Right) coveredBy(rules ...rbacv1.PolicyRule) bool {
	wanted := rbacv1.PolicyRule{Verbs: []string{r.Verb}}
	if r.URL != "" {
		wanted.NonResourceURLs = []string{r.URL}
	} else {
		wanted.APIGroups, wanted.Resources = []string{r.Group}, []string{r.Resource}
	}
	if r.Name != "" {
		wanted.ResourceNames = []string{r.Name}
	}
	covered, _ := validation.Covers(rules, []rbacv1.PolicyRule{wanted})
	return covered
}

// Generalize leaves out the names that no grant tells from others, so that an operator's requests need few distinct rights.
func (all Grants) Generalize(r Right) Right {
	if !slices.ContainsFunc(all, func(g Grant) bool { return g.Namespace == r.Namespace }) {
		r.Namespace = ""
	}
	names := func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.ResourceNames, r.Name) }
	if !slices.ContainsFunc(all, func(g Grant) bool { return slices.ContainsFunc(g.Rules, names) }) {
		r.Name = ""
	}
	return r
}
