package relocate

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

// facts are what the manifests as a whole say about the namespace and its name.
type facts struct {
	namespace string
	// shared says that it is one of Kubernetes' own, so a mention may be about what else is there.
	shared bool
	// distinctive says that the name can hardly mean anything else, so a value that is just that name is a reference.
	distinctive bool
	// services, accounts and objects have the names of those in the namespace.
	services, accounts, objects map[string]bool
	// roles has the Roles among them.
	roles map[string]bool
}

func survey(objects []*manifest.Object, move Move) *facts {
	name := move.From
	f := &facts{
		namespace: name, shared: slices.Contains([]string{"default", "kube-system", "kube-public", "kube-node-lease"}, name),
		services: map[string]bool{}, accounts: map[string]bool{}, objects: map[string]bool{}, roles: map[string]bool{},
	}
	byKind := map[string]map[string]bool{"Service": f.services, "ServiceAccount": f.accounts, "Role": f.roles}
	namesObject, labelsObject := name == move.Operator, false
	for _, o := range objects {
		namesObject = namesObject || o.GetName() == name && !o.Is(manifest.Namespace)
		for _, value := range o.GetLabels() {
			labelsObject = labelsObject || value == name
		}
		if o.GetNamespace() != name {
			continue
		}
		f.objects[o.GetName()] = true
		if names := byKind[o.GetKind()]; names != nil {
			names[o.GetName()] = true
		}
		if secret := manifest.IssuedSecret(o); secret != "" {
			f.objects[secret] = true
		}
	}
	// A single word, such as "system" or "monitoring", has other uses. So has the name of a product, which labels often hold.
	conventional := strings.HasSuffix(name, "-system") || strings.HasSuffix(name, "-namespace") || strings.HasSuffix(name, "-ns")
	f.distinctive = !f.shared && !namesObject && (conventional || strings.Contains(name, "-") && !labelsObject)
	return f
}

// pinned reports whether an object binds a Role that Kubernetes keeps in its own namespace, where the binding must therefore stay.
func (f *facts) pinned(o *manifest.Object) bool {
	if !f.shared || f.namespace == "default" || !o.Is(manifest.RoleBinding) {
		return false
	}
	role, _, _ := unstructured.NestedStringMap(o.Object, "roleRef")
	return role["kind"] == "Role" && !f.roles[role["name"]]
}
