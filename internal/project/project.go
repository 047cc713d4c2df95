// Package project reads an operator's source folder into the one model that
// run, publish and deploy all work from. It never writes to that folder.
package project

import (
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

// Spec says where a project is and settles what cannot be found out.
type Spec struct {
	// Name is the operator's name. Objects that we add are named after it.
	Name string
	// Dir is the project's folder, as an absolute path.
	Dir string
	// Main is the main package, relative to Dir. Empty means to find it.
	Main string
	// Manifests are files, folders, kustomizations or charts, as absolute
	// paths. They are taken as they are, and no Go code is loaded.
	Manifests []string
	// Deployment and Container name the operator's among several.
	Deployment, Container string
	// Tags are the build tags.
	Tags []string
	// Generate is the user's own command for generation, run in Dir before reading.
	Generate []string
	// CacheDir is a folder of the operator's own for generated files.
	CacheDir string
}

// Project is what a project's manifests say.
type Project struct {
	// Name is the operator's name.
	Name string
	// Namespace is the operator's own: the manifests', else "<Name>-system".
	// Every namespaced object has its namespace set.
	Namespace string
	// NamespaceLabels are those of the Namespace object, which is dropped.
	NamespaceLabels map[string]string
	// Deployment is the operator's. It is generated where the manifests have none.
	Deployment *appsv1.Deployment
	// ContainerIndex is the place of the operator among the pod's containers.
	ContainerIndex int
	// Objects are all the others, in a stable order.
	Objects []*manifest.Object
	// Overlay is a file for "go build -overlay", set when generated code differs from the committed code.
	Overlay string
	// Inputs are the files and folders that the manifests were read from.
	Inputs []string
	// Warnings are for the user.
	Warnings []string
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
	return &clone
}
