package rights

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/operatorhost/operatorhost/internal/control"
)

// indirectVerbs are checked by admission, so no request shows that they are needed. The same holds for finalizers.
var indirectVerbs = []string{"bind", "escalate", "impersonate", "use", "approve", "sign", "attest"}

// Unused returns what the manifests' own roles grant, and none of the used rights needs.
func (all Grants) Unused(used []Right) []control.UnusedRight {
	unused := []control.UnusedRight{}
	for _, g := range all {
		if g.Role == nil {
			continue
		}
		for _, rule := range g.singleRules() {
			// One role may be bound in several namespaces.
			needs := func(r Right) bool {
				return r.coveredBy(rule) && slices.ContainsFunc(all, func(other Grant) bool { return other.Role == g.Role && other.reaches(r) })
			}
			resource := slices.Concat(rule.Resources, rule.NonResourceURLs)[0]
			if slices.Contains(indirectVerbs, rule.Verbs[0]) || strings.HasSuffix(resource, "/finalizers") || slices.ContainsFunc(used, needs) {
				continue
			}
			row := control.UnusedRight{Role: g.RoleRef.Kind + " " + g.RoleRef.Name, Group: strings.Join(rule.APIGroups, ""), Resource: resource}
			unused = withVerb(unused, row, rule.Verbs[0])
		}
	}
	return unused
}

// singleRules returns the grant's rules with one verb and one resource each.
func (g Grant) singleRules() (single []rbacv1.PolicyRule) {
	for _, rule := range g.Rules {
		names := rule.ResourceNames
		rule.ResourceNames = nil
		for _, part := range validation.BreakdownRule(rule) {
			part.ResourceNames = names
			single = append(single, part)
		}
	}
	return single
}

func withVerb(rows []control.UnusedRight, row control.UnusedRight, verb string) []control.UnusedRight {
	i := slices.IndexFunc(rows, func(r control.UnusedRight) bool {
		return r.Role == row.Role && r.Group == row.Group && r.Resource == row.Resource
	})
	if i < 0 {
		i, rows = len(rows), append(rows, row)
	}
	if !slices.Contains(rows[i].Verbs, verb) {
		rows[i].Verbs = append(rows[i].Verbs, verb)
	}
	return rows
}
