package project

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
)

// only returns the index of the one item that passes the first test that exactly one passes, or -1.
func only[T any](items []T, tests ...func(T) bool) int {
	for _, test := range tests {
		if i := slices.IndexFunc(items, test); i >= 0 && !slices.ContainsFunc(items[i+1:], test) {
			return i
		}
	}
	return -1
}

// chooseDeployment returns the operator's Deployment, or nil if the manifests have none.
func chooseDeployment(spec model.Source, all []*manifest.Object) (*manifest.Object, error) {
	var deployments []*manifest.Object
	var names []string
	for _, o := range all {
		if !slices.ContainsFunc(deployments, func(d *manifest.Object) bool { return d.GetName() == o.GetName() }) {
			deployments = append(deployments, o)
			names = append(names, fmt.Sprintf("%s at %s", o.GetName(), o.Source))
		}
	}
	named := func(name string) func(*manifest.Object) bool {
		return func(o *manifest.Object) bool { return o.GetName() == name }
	}
	if spec.Deployment != "" {
		if i := only(deployments, named(spec.Deployment)); i >= 0 {
			return deployments[i], nil
		}
		return nil, fmt.Errorf("the manifests have no Deployment named %q; they have [%s]", spec.Deployment, strings.Join(names, ", "))
	}
	if len(deployments) == 0 {
		return nil, nil
	}
	i := only(deployments,
		func(*manifest.Object) bool { return true },
		named(spec.Name),
		func(o *manifest.Object) bool { return o.GetLabels()["control-plane"] == "controller-manager" },
		func(o *manifest.Object) bool {
			return slices.ContainsFunc([]string{"operator", "controller", "manager"}, func(suffix string) bool {
				return strings.HasSuffix(o.GetName(), suffix)
			})
		})
	if i < 0 {
		return nil, fmt.Errorf("cannot tell which Deployment is the operator's (%s): name it with WithDeployment", strings.Join(names, ", "))
	}
	return deployments[i], nil
}

func chooseContainer(spec model.Source, deployment *appsv1.Deployment) (int, error) {
	pod := deployment.Spec.Template
	if len(pod.Spec.Containers) == 0 {
		return 0, errors.New("has no containers")
	}
	named := func(names ...string) func(corev1.Container) bool {
		return func(c corev1.Container) bool { return slices.Contains(names, c.Name) }
	}
	tests := []func(corev1.Container) bool{named(spec.Container)}
	if spec.Container == "" {
		tests = []func(corev1.Container) bool{
			named(pod.Annotations["kubectl.kubernetes.io/default-container"]),
			named(spec.Name, deployment.Name),
			named("manager", "operator", "controller", "controller-manager"),
			func(c corev1.Container) bool { return slices.Equal(c.Command, []string{"/manager"}) },
			func(c corev1.Container) bool {
				return !strings.Contains(c.Name, "proxy") || len(pod.Spec.Containers) == 1
			},
		}
	}
	if i := only(pod.Spec.Containers, tests...); i >= 0 {
		return i, nil
	}
	var names []string
	for _, c := range pod.Spec.Containers {
		names = append(names, c.Name)
	}
	return 0, fmt.Errorf("has the containers %s: name the operator's with WithContainer", strings.Join(names, ", "))
}
