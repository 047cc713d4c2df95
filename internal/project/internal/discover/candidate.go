package discover

import (
	"cmp"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/imagename"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/project/internal/check"
	"github.com/operatorhost/operatorhost/internal/project/internal/render"
)

// candidate is something that may be the project's install.
type candidate struct {
	// name is for messages.
	name  string
	paths []string
	// place is the evidence from where it lies, and content that from what it holds.
	place, content evidence
	set            *render.Set
	err            error
}

func (c *candidate) evidence() evidence { return slices.Concat(c.place, c.content) }

func (c *candidate) hasWorkload() bool { return c.err == nil && len(workloads(c.set.Objects)) > 0 }

func (c *candidate) isWhole() bool { return c.content.has(hasBoundRole) }

// isExpected reports whether the place alone shows that the candidate is the project's own.
func (c *candidate) isExpected() bool { return c.place.has(deployedByMake, inUsualPlace) }

func workloads(objects []*manifest.Object) []*manifest.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o *manifest.Object) bool {
		return !slices.Contains(workloadKinds, o.GetKind()) || len(containers(o)) == 0
	})
}

func containers(workload *manifest.Object) []map[string]any {
	return manifest.Maps(workload.Object, "spec", "template", "spec", "containers", "*")
}

func text(fields map[string]any, key string) string {
	value, _ := fields[key].(string)
	return value
}

func imageName(container map[string]any) string {
	return path.Base(imagename.Split(text(container, "image")).Repository)
}

func accountOf(workload *manifest.Object) string {
	pod := manifest.Maps(workload.Object, "spec", "template", "spec")[0]
	return cmp.Or(text(pod, "serviceAccountName"), text(pod, "serviceAccount"), "default")
}

// bindsRole reports whether objects give a role to a ServiceAccount.
func bindsRole(objects []*manifest.Object, account string) bool {
	for _, binding := range manifest.Select(objects, manifest.RoleBinding, manifest.ClusterRoleBinding) {
		ref, _ := binding.Object["roleRef"].(map[string]any)
		exists := check.IsBuiltInRole(text(ref, "name")) ||
			slices.ContainsFunc(objects, func(o *manifest.Object) bool { return o.GetKind() == ref["kind"] && o.GetName() == ref["name"] })
		if exists && slices.ContainsFunc(manifest.Maps(binding.Object, "subjects", "*"), func(s map[string]any) bool { return s["name"] == account }) {
			return true
		}
	}
	return false
}

// grantsGroup reports whether a role among objects names one of the API groups.
func grantsGroup(objects []*manifest.Object, groups []string) bool {
	for _, role := range manifest.Select(objects, manifest.Role, manifest.ClusterRole) {
		for _, rule := range manifest.Maps(role.Object, "rules", "*") {
			named, _ := rule["apiGroups"].([]any)
			if slices.ContainsFunc(groups, func(group string) bool { return slices.Contains(named, any(group)) }) {
				return true
			}
		}
	}
	return false
}

func identity(o *manifest.Object) string {
	return strings.Join([]string{o.GroupKind().String(), o.GetNamespace(), o.GetName()}, "/")
}

// holdsAlternatives reports whether objects are several installs: they define one object in two ways, or run one program twice.
func holdsAlternatives(objects []*manifest.Object) bool {
	seen := map[string]*manifest.Object{}
	for _, o := range objects {
		if first := seen[identity(o)]; first != nil && !reflect.DeepEqual(first.Object, o.Object) {
			return true
		}
		seen[identity(o)] = o
	}
	all := workloads(objects)
	for i, a := range all {
		for _, b := range all[:i] {
			sameProgram := a.GetName() == b.GetName() || containers(a)[0]["image"] != nil && reflect.DeepEqual(containers(a), containers(b))
			if sameProgram && identity(a) != identity(b) {
				return true
			}
		}
	}
	return false
}

func sameObjects(a, b []*manifest.Object) bool {
	byIdentity := func(objects []*manifest.Object) map[string]map[string]any {
		fields := map[string]map[string]any{}
		for _, o := range objects {
			fields[identity(o)] = o.Object
		}
		return fields
	}
	return reflect.DeepEqual(byIdentity(a), byIdentity(b))
}

// include adds to a set the objects of another that it does not define.
func include(set, more *render.Set) {
	defined := map[string]bool{}
	for _, o := range set.Objects {
		defined[identity(o)] = true
	}
	rest := *more
	rest.Objects = slices.DeleteFunc(slices.Clone(more.Objects), func(o *manifest.Object) bool { return defined[identity(o)] })
	set.Append(&rest)
}
