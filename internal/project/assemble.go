package project

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

const nameNamespace = "--namespace or Helm.Namespace"

func defaultNamespace(operator string) string { return operator + "-system" }

// assemble makes a project of the objects that were read.
func (r *reader) assemble() (*Project, error) {
	p := &Project{Name: r.spec.Name, Overlay: r.generated.Overlay}
	scopes := manifest.ScopesOf(r.objects)
	instances := r.takeInstances(scopes)

	found, err := r.chooseWorkload()
	if err != nil {
		return nil, err
	}
	var evidence string
	p.Namespace, evidence = r.ownNamespace(found)
	r.inferences = append(r.inferences, Inference{Subject: Namespace, Value: p.Namespace, Evidence: evidence, Override: nameNamespace})
	for _, o := range r.objects {
		if o.GetNamespace() == "" && scopes.Namespaced(o) {
			o.SetNamespace(p.Namespace)
		}
	}
	placeSubjects(r.objects, p.Namespace)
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
		err = r.adopt(p, found)
	}
	if err == nil {
		err = addServiceAccount(p)
	}
	if err != nil {
		return nil, err
	}
	r.keepConfiguration(p, instances, scopes)
	slices.SortStableFunc(p.Objects, func(a, b *manifest.Object) int {
		return cmp.Or(cmp.Compare(a.GetKind(), b.GetKind()), cmp.Compare(a.GetName(), b.GetName()))
	})
	p.Inputs, p.Warnings, p.Inferences = r.inputs, r.warnings, r.inferences
	return p, nil
}

func (r *reader) ownNamespace(workload *manifest.Object) (name, evidence string) {
	if workload != nil && workload.GetNamespace() != "" {
		return workload.GetNamespace(), "the " + workload.String() + " is in it"
	}
	if namespaces := manifest.Select(r.objects, manifest.Namespace); len(namespaces) == 1 {
		return namespaces[0].GetName(), "it is the only Namespace in the manifests"
	}
	// Manifests meant for "kubectl apply -n" name their namespace only where they must: in a binding's subject.
	for _, account := range manifest.Select(r.objects, manifest.ServiceAccount) {
		if account.GetNamespace() != "" {
			return account.GetNamespace(), "the " + account.String() + " is in it"
		}
		for _, binding := range manifest.Select(r.objects, manifest.ClusterRoleBinding, manifest.RoleBinding) {
			for _, subject := range manifest.Maps(binding.Object, "subjects", "*") {
				if namespace, _ := subject["namespace"].(string); namespace != "" && subject["name"] == account.GetName() {
					return namespace, fmt.Sprintf("the %s looks for the %s there", binding, account)
				}
			}
		}
	}
	return defaultNamespace(r.spec.Name), "the manifests name none, so it is named after the operator"
}

// placeSubjects does what kustomize does once a user names a namespace. An API server refuses such a binding as it is.
func placeSubjects(objects []*manifest.Object, namespace string) {
	own := map[string]bool{}
	for _, account := range manifest.Select(objects, manifest.ServiceAccount) {
		if account.GetNamespace() == namespace {
			own[account.GetName()] = true
		}
	}
	for _, binding := range manifest.Select(objects, manifest.ClusterRoleBinding) {
		for _, subject := range manifest.Maps(binding.Object, "subjects", "*") {
			name, _ := subject["name"].(string)
			given, _ := subject["namespace"].(string)
			if subject["kind"] == manifest.ServiceAccount.Kind && given == "" && own[name] {
				subject["namespace"] = namespace
			}
		}
	}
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

func (r *reader) adopt(p *Project, o *manifest.Object) error {
	err := r.adoptWorkload(p, o)
	if err != nil {
		return err
	}
	if p.ContainerIndex, err = r.chooseContainer(p.Deployment); err != nil {
		return fmt.Errorf("%s: %s %w", o.Source, o, err)
	}
	return nil
}
