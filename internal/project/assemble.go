package project

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

func defaultNamespace(operator string) string { return operator + "-system" }

// assemble makes a project of the objects that were read.
func (r *reader) assemble() (*Project, error) {
	p := &Project{Name: r.spec.Name, Overlay: r.generated.Overlay}
	scopes := manifest.ScopesOf(r.objects)
	r.dropInstances(scopes)

	found, err := chooseDeployment(r.spec, manifest.Select(r.objects, manifest.Deployment))
	if err != nil {
		return nil, err
	}
	p.Namespace = r.ownNamespace(found)
	for _, o := range r.objects {
		if o.GetNamespace() == "" && scopes.Namespaced(o) {
			o.SetNamespace(p.Namespace)
		}
	}
	objects, err := withoutRepeats(r.objects)
	if err != nil {
		return nil, err
	}
	for _, o := range objects {
		switch {
		case o.Is(manifest.Namespace) && o.GetName() == p.Namespace:
			p.NamespaceLabels = o.GetLabels()
		case o.Is(manifest.CRD) && o.GetAPIVersion() != "apiextensions.k8s.io/v1":
			return nil, fmt.Errorf("%s: %s is %s, which Kubernetes removed in 1.22: regenerate it as apiextensions.k8s.io/v1", o.Source, o, o.GetAPIVersion())
		case o != found:
			p.Objects = append(p.Objects, o)
		}
	}
	if found == nil {
		err = r.addWorkload(p)
	} else {
		err = r.adoptDeployment(p, found)
	}
	if err == nil {
		err = addServiceAccount(p)
	}
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(p.Objects, func(a, b *manifest.Object) int {
		return cmp.Or(cmp.Compare(a.GetKind(), b.GetKind()), cmp.Compare(a.GetName(), b.GetName()))
	})
	p.Inputs, p.Warnings, p.Inferences = r.inputs, r.warnings, r.inferences
	return p, nil
}

// dropInstances leaves out samples, which Helm cannot install along with their CRD.
func (r *reader) dropInstances(own manifest.Scopes) {
	r.objects = slices.DeleteFunc(r.objects, func(o *manifest.Object) bool {
		_, isInstance := own[o.GroupKind()]
		if isInstance {
			r.warnf("%s: %s is left out, as it is an instance of one of the operator's own CRDs", o.Source, o)
		}
		return isInstance
	})
}

func (r *reader) ownNamespace(deployment *manifest.Object) string {
	if deployment != nil && deployment.GetNamespace() != "" {
		return deployment.GetNamespace()
	}
	if namespaces := manifest.Select(r.objects, manifest.Namespace); len(namespaces) == 1 {
		return namespaces[0].GetName()
	}
	// Manifests meant for "kubectl apply -n" name their namespace only where they must: in a binding's subject.
	for _, account := range manifest.Select(r.objects, manifest.ServiceAccount) {
		if account.GetNamespace() != "" {
			return account.GetNamespace()
		}
		for _, binding := range manifest.Select(r.objects, manifest.ClusterRoleBinding, manifest.RoleBinding) {
			for _, subject := range manifest.Maps(binding.Object, "subjects", "*") {
				if namespace, _ := subject["namespace"].(string); namespace != "" && subject["name"] == account.GetName() {
					return namespace
				}
			}
		}
	}
	return defaultNamespace(r.spec.Name)
}

func withoutRepeats(objects []*manifest.Object) ([]*manifest.Object, error) {
	seen := map[string]*manifest.Object{}
	var unique []*manifest.Object
	for _, o := range objects {
		key := strings.Join([]string{o.GroupKind().String(), o.GetNamespace(), o.GetName()}, "/")
		switch first, repeated := seen[key]; {
		case !repeated:
			seen[key] = o
			unique = append(unique, o)
		case !reflect.DeepEqual(first.Object, o.Object):
			return nil, fmt.Errorf("%s is defined twice, differently, at %s and %s: remove one, or %s", o, first.Source, o.Source, nameManifests)
		}
	}
	return unique, nil
}

func (r *reader) adoptDeployment(p *Project, o *manifest.Object) error {
	p.Deployment = &appsv1.Deployment{}
	err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(o.Object, p.Deployment, true)
	if runtime.IsStrictDecodingError(err) {
		r.warnf("%s: %s has fields that Kubernetes ignores, and they are left out: %v", o.Source, o, err)
	} else if err != nil {
		// Decoding from JSON names the field.
		if data, jsonErr := o.MarshalJSON(); jsonErr == nil {
			err = cmp.Or(json.Unmarshal(data, &appsv1.Deployment{}), err)
		}
		return fmt.Errorf("%s: %s is not valid: %w", o.Source, o, err)
	}
	if p.ContainerIndex, err = chooseContainer(r.spec, p.Deployment); err != nil {
		return fmt.Errorf("%s: %s %w", o.Source, o, err)
	}
	return nil
}
