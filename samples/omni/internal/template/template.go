// Package template renders a cluster and its children as one cluster template.
package template

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	api "github.com/operatorhost/operatorhost/samples/omni/api/v1alpha1"
)

// Parts are the objects that make a template.
type Parts struct {
	Cluster       *api.OmniCluster
	ControlPlanes []*api.OmniControlPlane
	Workers       []*api.OmniWorkers
	Machines      []*api.OmniMachine
}

type document struct {
	Kind string `json:"kind"`
	Name string `json:"name,omitempty"`
}

// Render returns the YAML documents. It reads files from under dir only, and puts their contents into the parts.
func (p Parts) Render(dir string) (string, error) {
	if err := p.validate(); err != nil {
		return "", err
	}
	files := files{dir, p.Cluster.Spec.TemplateRoot}
	cluster, plane := &p.Cluster.Spec, &p.ControlPlanes[0].Spec
	err := errors.Join(files.inlineManifests(cluster.Kubernetes.Manifests), files.inlinePatches(cluster.Patches), files.inlinePatches(plane.Patches))
	var documents []string
	add := func(document any) {
		text, marshalErr := yaml.Marshal(document)
		documents, err = append(documents, string(text)), errors.Join(err, marshalErr)
	}
	add(struct {
		document
		api.ClusterSettings
	}{document{"Cluster", p.Cluster.RemoteName()}, cluster.ClusterSettings})
	add(struct {
		document
		api.MachineSet
		BootstrapSpec *api.Bootstrap `json:"bootstrapSpec,omitempty"`
	}{document{Kind: "ControlPlane"}, plane.MachineSet, plane.BootstrapSpec})
	for _, w := range p.Workers {
		err = errors.Join(err, files.inlinePatches(w.Spec.Patches))
		add(struct {
			document
			api.MachineSet
			api.Strategies
		}{document{"Workers", w.RemoteName()}, w.Spec.MachineSet, w.Spec.Strategies})
	}
	for _, m := range p.Machines {
		err = errors.Join(err, files.inlinePatches(m.Spec.Patches))
		add(struct {
			document
			api.MachineSettings
		}{document{"Machine", m.RemoteName()}, m.Spec.MachineSettings})
	}
	return strings.Join(documents, "---\n"), err
}

// validate has the rules that span objects, which admission cannot check as they arrive in any order.
func (p Parts) validate() error {
	if n := len(p.ControlPlanes); n != 1 {
		return fmt.Errorf("exactly one OmniControlPlane must refer to this cluster, and %d do", n)
	}
	plane := p.ControlPlanes[0]
	errs := []error{p.Cluster.Validate(), plane.Validate()}
	seen := map[string]bool{}
	once := func(what string, names ...string) {
		for _, name := range names {
			if seen[what+name] {
				errs = append(errs, fmt.Errorf("%s %s is used twice: remove one", what, name))
			}
			seen[what+name] = true
		}
	}
	once("machine", plane.Spec.Machines...)
	for _, w := range p.Workers {
		errs = append(errs, w.Validate())
		once("worker set", w.RemoteName())
		once("machine", w.Spec.Machines...)
	}
	for _, m := range p.Machines {
		errs = append(errs, m.Validate())
		once("machine ID", m.RemoteName())
		if !seen["machine"+m.RemoteName()] {
			errs = append(errs, fmt.Errorf("machine %s is in no machine set: add it to one", m.RemoteName()))
		}
		if m.Spec.Locked && slices.Contains(plane.Spec.Machines, m.RemoteName()) {
			errs = append(errs, fmt.Errorf("machine %s is in the control plane, and only workers can be locked", m.RemoteName()))
		}
	}
	return errors.Join(errs...)
}
