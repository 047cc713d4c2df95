package project

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/imagename"
)

// DeployedResources are those among which a copy of the operator may be: Deployments, and its own kind.
func (p *Project) DeployedResources() []schema.GroupVersionResource {
	return slices.Compact([]schema.GroupVersionResource{
		appsv1.SchemeGroupVersion.WithResource("deployments"),
		appsv1.SchemeGroupVersion.WithResource(strings.ToLower(p.WorkloadKind) + "s"),
	})
}

// IsDeployedAs reports whether a workload in a cluster, read as a Deployment, is a copy of the operator.
// It goes by name and selector, or by image, since a chart may have renamed the workload.
func (p *Project) IsDeployedAs(d *appsv1.Deployment) bool {
	selector := func(d *appsv1.Deployment) map[string]string {
		labels := maps.Clone(ptr.Deref(d.Spec.Selector, metav1.LabelSelector{}).MatchLabels)
		delete(labels, "app.kubernetes.io/instance")
		return labels
	}
	// A scaffold's selector alone is the same in every project.
	distinctive := selector(p.Deployment)["app.kubernetes.io/name"] != ""
	if (distinctive || d.Name == p.Deployment.Name) && maps.Equal(selector(d), selector(p.Deployment)) {
		return true
	}
	own := imagename.Split(p.Container().Image).Repository
	sameImage := func(c corev1.Container) bool { return imagename.Split(c.Image).Repository == own }
	return strings.Contains(own, "/") && slices.ContainsFunc(d.Spec.Template.Spec.Containers, sameImage)
}
