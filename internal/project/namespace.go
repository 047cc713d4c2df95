package project

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/project/internal/relocate"
)

// shownPlaces is how many places a warning names before it counts the rest.
const shownPlaces = 8

// Give records arguments and variables as the user's own words, which InNamespace never changes.
func (p *Project) Give(args []string, env []corev1.EnvVar) {
	p.Given = slices.Concat(p.Given, args)
	for _, v := range env {
		p.Given = append(p.Given, v.Name+"="+v.Value)
	}
}

// InNamespace returns a copy in which the operator's own namespace, and no other, is replaced wherever the
// manifests refer to it. Where they only may, the text stays, and the copy has one more warning, which
// names those places. The new name is not checked, so a chart can pass a placeholder.
func (p *Project) InNamespace(namespace string) (*Project, error) {
	moved := p.Clone()
	if namespace == p.Namespace {
		return moved, nil
	}
	workload, err := p.WorkloadObject()
	if err != nil {
		return nil, err
	}
	doubts := relocate.Objects(append(slices.Clone(moved.Objects), workload), relocate.Move{
		From: p.Namespace, To: namespace, Operator: p.Name, Given: p.Given, Rendered: p.Namespace == p.renderedIn,
	})
	moved.Namespace, moved.Deployment = namespace, &appsv1.Deployment{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(workload.Object, moved.Deployment); err != nil {
		return nil, fmt.Errorf("%s: %w", workload, err)
	}
	moved.kindFields = map[string]any{}
	for key := range p.kindFields {
		moved.kindFields[key] = manifest.Maps(workload.Object, "spec")[0][key]
	}
	moved.Inferences = slices.Clone(p.Inferences)
	for i := range moved.Inferences {
		if found := &moved.Inferences[i]; found.Subject == Namespace {
			found.Value, found.Evidence = namespace, "it was named, in place of "+p.Namespace
		}
	}
	if len(doubts) > 0 {
		moved.Warnings = append(slices.Clone(p.Warnings), doubtWarning(p.Namespace, doubts))
	}
	return moved, nil
}

func doubtWarning(namespace string, places []string) string {
	shown := slices.Clone(places[:min(len(places), shownPlaces)])
	if more := len(places) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", more))
	}
	return fmt.Sprintf("%q may mean the operator's namespace in these places, which stay as they are when it is in another. "+
		"Where it does, change the value to match, or use a variable from the pod's metadata.namespace:\n  %s",
		namespace, strings.Join(shown, "\n  "))
}
