// Package webhooks makes a cluster call a local process for admission and conversion.
//
// The API server calls a relay in the AppHost, which passes each request on to
// the process. The relay's address and certificate last for the whole run, and it
// holds requests while the process is being swapped.
package webhooks

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
)

// defaultPort is controller-runtime's.
const defaultPort = 9443

// Target is where in the operator's container a webhook is answered.
type Target struct {
	Port int32
	Path string
}

// Set is the webhooks that an operator serves itself.
type Set struct {
	project *project.Project
	configs []*manifest.Object
	// Conversions is by the name of the CRD.
	Conversions map[string]Target
	// Ports are the container ports in use. There are none if the set is empty.
	Ports []int32
}

// Find leaves out webhooks that something other than the operator's container answers.
func Find(p *project.Project) Set {
	s := Set{project: p, Conversions: map[string]Target{}}
	note := func(t Target) {
		if !slices.Contains(s.Ports, t.Port) {
			s.Ports = append(s.Ports, t.Port)
		}
	}
	for _, o := range manifest.Select(p.Objects, manifest.MutatingWebhooks, manifest.ValidatingWebhooks) {
		for _, hook := range manifest.Maps(o.Object, "webhooks", "*") {
			if t, ours := s.target(hook); ours {
				note(t)
				if !slices.Contains(s.configs, o) {
					s.configs = append(s.configs, o)
				}
			}
		}
	}
	for _, crd := range manifest.Select(p.Objects, manifest.CRD) {
		for _, hook := range manifest.Maps(crd.Object, "spec", "conversion", "webhook") {
			if t, ours := s.target(hook); ours {
				note(t)
				s.Conversions[crd.GetName()] = t
			}
		}
	}
	return s
}

// target follows a webhook's Service to the container.
func (s Set) target(hook map[string]any) (Target, bool) {
	refs := manifest.Maps(hook, "clientConfig", "service")
	if len(refs) == 0 {
		return Target{}, false
	}
	ref, t := refs[0], Target{Port: defaultPort}
	t.Path, _ = ref["path"].(string)
	port, set := ref["port"].(int64)
	if !set {
		port = 443
	}
	for _, o := range manifest.Select(s.project.Objects, manifest.Service) {
		service, err := manifest.As[corev1.Service](o)
		if err != nil || service.Name != ref["name"] || service.Namespace != ref["namespace"] {
			continue
		}
		if !labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(s.project.Deployment.Spec.Template.Labels)) {
			return t, false
		}
		for _, p := range service.Spec.Ports {
			if int64(p.Port) != port {
				continue
			}
			if t.Port = p.Port; p.TargetPort != (intstr.IntOrString{}) {
				t.Port = launch.ContainerPort(s.project.Container(), p.TargetPort)
			}
		}
		return t, t.Port != 0
	}
	// "system" is what controller-gen writes before kustomize has been over it.
	return t, ref["namespace"] == s.project.Namespace || ref["namespace"] == "system"
}
