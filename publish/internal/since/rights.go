package since

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/component-helpers/auth/rbac/validation"
)

// Right is what may be done with one resource.
type Right struct {
	// Of names the operator or the target.
	Of string `json:"of"`
	// Scope is "cluster-wide", "in a namespace", or the label by which the cluster's own roles take the right over.
	Scope string `json:"scope"`
	// Resource is as in "deployments.apps", "secrets named tls", "/metrics" or "the ClusterRole view".
	Resource string   `json:"resource"`
	Verbs    []string `json:"verbs"`
}

func (r Right) String() string {
	return fmt.Sprintf("%s: %s %s, %s", r.Of, strings.Join(r.Verbs, ", "), r.Resource, r.Scope)
}

// addedRights compares what is granted and not the roles, so renaming or regrouping those adds nothing.
func addedRights(p pair) ([]Right, error) {
	before, err := readGrants(p.before)
	if err != nil {
		return nil, err
	}
	after, err := readGrants(p.after)
	if err != nil {
		return nil, err
	}
	var added []Right
	for _, scope := range slices.Sorted(maps.Keys(after)) {
		held := before[scope]
		if scope == inNamespace {
			held = held.with(before[clusterWide])
		}
		verbs := map[string][]string{}
		_, uncovered := validation.Covers(held.rules, after[scope].rules)
		for _, rule := range uncovered {
			verbs[resourceOf(rule)] = append(verbs[resourceOf(rule)], rule.Verbs...)
		}
		for _, role := range after[scope].foreign {
			if !slices.Contains(held.foreign, role) {
				verbs[role] = []string{"all rights of"}
			}
		}
		for _, resource := range slices.Sorted(maps.Keys(verbs)) {
			slices.Sort(verbs[resource])
			added = append(added, Right{Of: p.name, Scope: scope, Resource: resource, Verbs: slices.Compact(verbs[resource])})
		}
	}
	return added, nil
}

// resourceOf takes a rule that has been broken down to one resource or URL.
func resourceOf(rule rbacv1.PolicyRule) string {
	if len(rule.NonResourceURLs) > 0 {
		return rule.NonResourceURLs[0]
	}
	resource, subresource, _ := strings.Cut(rule.Resources[0], "/")
	name := strings.TrimSuffix(strings.TrimSuffix(resource+"."+rule.APIGroups[0], ".")+"/"+subresource, "/")
	if len(rule.ResourceNames) > 0 {
		name += " named " + rule.ResourceNames[0]
	}
	return name
}
