package chart

import (
	"maps"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
)

// scopes holds the cluster-scoped resources of each API group.
type scopes map[string][]string

var knownClusterResources = scopes{
	"":                             {"componentstatuses", "namespaces", "nodes", "persistentvolumes"},
	"admissionregistration.k8s.io": {"*"},
	"apiextensions.k8s.io":         {"*"},
	"apiregistration.k8s.io":       {"*"},
	"authentication.k8s.io":        {"*"},
	"authorization.k8s.io":         {"selfsubjectaccessreviews", "selfsubjectrulesreviews", "subjectaccessreviews"},
	"cert-manager.io":              {"clusterissuers"},
	"certificates.k8s.io":          {"certificatesigningrequests", "clustertrustbundles", "signers"},
	"flowcontrol.apiserver.k8s.io": {"*"},
	"gateway.networking.k8s.io":    {"gatewayclasses"},
	"networking.k8s.io":            {"ingressclasses", "ipaddresses", "servicecidrs"},
	"node.k8s.io":                  {"*"},
	"rbac.authorization.k8s.io":    {"clusterrolebindings", "clusterroles"},
	"resource.k8s.io":              {"deviceclasses", "devicetaintrules", "resourceslices"},
	"scheduling.k8s.io":            {"priorityclasses"},
	"snapshot.storage.k8s.io":      {"volumesnapshotclasses", "volumesnapshotcontents"},
	"storage.k8s.io":               {"csidrivers", "csinodes", "storageclasses", "volumeattachments", "volumeattributesclasses"},
}

// clusterResources includes the projects' own, even where their CRDs are skipped.
func clusterResources(operators []*bundle.Operator) scopes {
	all := maps.Clone(knownClusterResources)
	for _, op := range operators {
		for _, name := range op.ClusterCRDNames {
			plural, group, _ := strings.Cut(name, ".")
			all[group] = append(slices.Clip(all[group]), plural)
		}
	}
	return all
}

// split returns the part of the rules that a RoleBinding cannot grant, and whether there is any other.
func (s scopes) split(rules []object) (cluster list, namespaced bool) {
	for _, rule := range rules {
		if rule["nonResourceURLs"] != nil {
			cluster = append(cluster, rule)
			continue
		}
		groups := textsAt(rule, "apiGroups")
		if slices.Contains(groups, "*") {
			groups, namespaced = slices.Sorted(maps.Keys(s)), true
		}
		for _, group := range groups {
			var resources list
			for _, resource := range textsAt(rule, "resources") {
				switch base, _, _ := strings.Cut(resource, "/"); {
				case slices.Contains(s[group], base) || slices.Contains(s[group], "*"):
					resources = append(resources, resource)
				case base == "*":
					namespaced = true
					for _, known := range s[group] {
						resources = append(resources, known+resource[1:])
						if resource == "*" && group != "" && group != manifest.Role.Group {
							resources = append(resources, known+"/status", known+"/finalizers")
						}
					}
				default:
					namespaced = true
				}
			}
			if len(resources) > 0 {
				part := maps.Clone(rule)
				part["apiGroups"], part["resources"] = list{group}, resources
				cluster = append(cluster, part)
			}
		}
	}
	return cluster, namespaced
}
