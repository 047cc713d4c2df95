package project

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
)

// customize runs the AppHost's callbacks, which see all other settings merged, and adds its objects.
func customize(p *Project, o *model.Operator) error {
	container := p.Container().Name
	for _, configure := range o.Configure {
		configure(p.Deployment)
	}
	pod := p.Deployment.Spec.Template.Spec
	p.ContainerIndex = slices.IndexFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == container })
	switch {
	case p.ContainerIndex < 0:
		return fmt.Errorf("ConfigureDeployment removed or renamed the operator's container, %q: keep it", container)
	case p.Deployment.Namespace != p.Namespace || pod.ServiceAccountName == "":
		return errors.New("ConfigureDeployment changed the namespace or cleared the ServiceAccount: " +
			"use publish.WithNamespace and publish.WithServiceAccount")
	}
	if err := p.checkKind(); err != nil {
		return err
	}
	p.Give(o.Args, o.Env)
	scopes := manifest.ScopesOf(slices.Concat(p.Objects, o.Objects))
	for _, added := range o.Objects {
		added = added.Clone()
		if added.GetNamespace() == "" && scopes.Namespaced(added) {
			added.SetNamespace(p.Namespace)
		}
		taken := slices.ContainsFunc(p.Objects, func(old *manifest.Object) bool {
			return old.Is(added.GroupKind()) && old.GetName() == added.GetName() && old.GetNamespace() == added.GetNamespace()
		})
		if taken || (added.GetKind() == p.WorkloadKind && added.GetName() == p.Deployment.Name) {
			return fmt.Errorf("%s: %s is already among the operator's objects: give it another name", added.Source, added)
		}
		p.Objects = append(p.Objects, added)
	}
	return nil
}
