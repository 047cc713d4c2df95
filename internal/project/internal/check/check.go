// Package check finds the references among an operator's objects that lead nowhere.
package check

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/project/internal/brief"
)

// Install is all that is installed for an operator. Namespaced objects have their namespace set.
type Install struct {
	Namespace string
	// Pod is the operator's. Objects do not include its workload.
	Pod     *corev1.PodTemplateSpec
	Objects []*manifest.Object
}

// Warnings returns at most one warning for each kind of fault.
func (in Install) Warnings() []string {
	var warnings []string
	for _, kind := range []struct {
		found         []string
		fault, remedy string
	}{
		{in.missingRoles(), "a binding names a role that the manifests do not have", "it grants nothing unless the cluster has that role"},
		{in.missingSubjects(), "a binding names a ServiceAccount that the manifests do not have", "correct the subject's name and namespace"},
		{in.missingAccount(), "the pod runs as a ServiceAccount that the manifests do not have", "add it, or create it before you install"},
		{in.idleServices(), "a Service leads to no pod of the manifests", "correct its selector or its targetPort"},
		{in.missingServices(), "a webhook or an APIService calls a Service that the manifests do not have", "add the Service, or correct the reference"},
		{in.unfilledImages(), "an image has a placeholder that the project's own tools fill in", "set the image in the chart's values, or with WithImage"},
		{in.lostRules(), "a ClusterRole with an aggregationRule loses its own rules, as Kubernetes overwrites them", "move them to a role that it selects"},
	} {
		if len(kind.found) > 0 {
			warnings = append(warnings, kind.fault+" ("+brief.List(kind.found)+"): "+kind.remedy)
		}
	}
	return warnings
}

func (in Install) unfilledImages() (images []string) {
	for _, c := range slices.Concat(in.Pod.Spec.InitContainers, in.Pod.Spec.Containers) {
		if strings.ContainsAny(c.Image, "${<") {
			images = append(images, c.Image)
		}
	}
	return images
}

func (in Install) find(kind schema.GroupKind, namespace, name string) *manifest.Object {
	i := slices.IndexFunc(in.Objects, func(o *manifest.Object) bool {
		return o.GetName() == name && o.Is(kind) && (kind == manifest.ClusterRole || o.GetNamespace() == namespace)
	})
	if i < 0 {
		return nil
	}
	return in.Objects[i]
}

// typed returns the objects of the kinds as T. One that does not convert is for the API server to report.
func typed[T any](objects []*manifest.Object, kinds ...schema.GroupKind) []*T {
	var all []*T
	for _, o := range manifest.Select(objects, kinds...) {
		if value, err := manifest.As[T](o); err == nil {
			all = append(all, value)
		}
	}
	return all
}
