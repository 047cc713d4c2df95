package markers

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

// comparison tells an edit of the markers from what differs between releases of controller-gen.
type comparison struct {
	version            generatorVersion
	ignoreDescriptions bool
}

// SameCRD reports whether a committed CRD says what a generated one does.
func SameCRD(committed, generated *manifest.Object) bool {
	c := comparison{version: generatorVersion(committed.GetAnnotations()[versionAnnotation]), ignoreDescriptions: true}
	versions := func(o *manifest.Object) []map[string]any {
		return manifest.Maps(o.Clone().Object, "spec", "versions", "*")
	}
	return slices.EqualFunc(versions(committed), versions(generated), c.fields)
}

func (c comparison) objects(committed, generated []byte) bool {
	first, errA := manifest.Parse(committed, "")
	second, errB := manifest.Parse(generated, "")
	return errA == nil && errB == nil && slices.EqualFunc(first, second, func(a, b *manifest.Object) bool {
		if a.Is(manifest.Role, manifest.ClusterRole) && sameRules(a, b) {
			a.Object["rules"], b.Object["rules"] = nil, nil
		}
		if a.Is(manifest.CRD) {
			a.Object["status"], b.Object["status"] = nil, nil
		}
		return c.fields(a.Object, b.Object)
	})
}

// sameRules goes by what is granted, since releases merge rules differently.
func sameRules(a, b *manifest.Object) bool {
	first, errA := manifest.As[rbacv1.ClusterRole](a)
	second, errB := manifest.As[rbacv1.ClusterRole](b)
	if errA != nil || errB != nil {
		return false
	}
	forth, _ := validation.Covers(first.Rules, second.Rules)
	back, _ := validation.Covers(second.Rules, first.Rules)
	return forth && back
}

// fields changes its arguments.
func (c comparison) fields(committed, generated map[string]any) bool {
	c.dropIncidentals(committed)
	c.dropIncidentals(generated)
	return reflect.DeepEqual(committed, generated)
}

func (c comparison) dropIncidentals(node any) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			c.dropIncidentals(item)
		}
	case map[string]any:
		for key, value := range node {
			if _, text := value.(string); value == nil || text && (key == "description" && c.ignoreDescriptions || key == versionAnnotation) {
				delete(node, key)
			}
			c.dropIncidentals(value)
			// Their order follows that in which the packages were loaded, or the release.
			if list, ok := value.([]any); ok && slices.Contains([]string{"webhooks", "required", "x-kubernetes-validations"}, key) {
				slices.SortFunc(list, func(a, b any) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
			}
		}
	}
}
