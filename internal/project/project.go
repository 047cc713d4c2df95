// Package project reads an operator's source folder into the one model that
// run, publish and deploy all work from. It never writes to that folder.
package project

import (
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

// Project is what a project's manifests say.
type Project struct {
	// Name is the operator's name.
	Name string
	// Namespace is the operator's own: the manifests', else "<Name>-system".
	// Every namespaced object has its namespace set.
	Namespace string
	// NamespaceLabels are those of the Namespace object, which is dropped.
	NamespaceLabels map[string]string
	// Deployment is the operator's workload, of whatever kind, in the form of a Deployment. It is generated where the manifests have none.
	Deployment *appsv1.Deployment
	// WorkloadKind is what that workload is in a cluster: "Deployment", "StatefulSet" or "DaemonSet".
	WorkloadKind string
	// WorkloadGenerated says that the manifests have none.
	WorkloadGenerated bool
	// Given are the arguments, and the variables as NAME=VALUE, that the user gave.
	Given []string
	// ContainerIndex is the place of the operator among the pod's containers.
	ContainerIndex int
	// Objects are all the others, in a stable order.
	Objects []*manifest.Object
	// Configuration are the instances of the operator's own CRDs that its container names. They are not among Objects.
	Configuration []*manifest.Object
	// Overlay is a file for "go build -overlay", set when generated code differs from the committed code.
	Overlay string
	// Inputs are the files and folders that the manifests were read from.
	Inputs []string
	// Inferences say how the manifests, and the operator among them, were found.
	Inferences []Inference
	// RandomFields are those to which the project's chart gives another value at every render.
	RandomFields []string
	// Warnings are for the user.
	Warnings []string
	// renderedIn is the namespace that the project's chart was rendered for, if the chart has that name from nowhere else.
	renderedIn string

	// kindFields are the fields of the workload's spec that a Deployment does not have. They are never changed.
	kindFields map[string]any
}

// Container returns the operator's container, within Deployment.
func (p *Project) Container() *corev1.Container {
	return &p.Deployment.Spec.Template.Spec.Containers[p.ContainerIndex]
}

// Clone returns a copy whose objects can be changed.
func (p *Project) Clone() *Project {
	clone := *p
	clone.NamespaceLabels = maps.Clone(p.NamespaceLabels)
	clone.Deployment = p.Deployment.DeepCopy()
	clone.Objects = make([]*manifest.Object, len(p.Objects))
	for i, o := range p.Objects {
		clone.Objects[i] = o.Clone()
	}
	clone.Configuration = nil
	for _, o := range p.Configuration {
		clone.Configuration = append(clone.Configuration, o.Clone())
	}
	return &clone
}
