package install

import (
	"fmt"
	"slices"

	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/chart"
	"github.com/operatorhost/operatorhost/publish/internal/release/artifact"
)

// valuesFor keeps private keys out of the file, and marks each place that a required parameter has.
func valuesFor(c artifact.Chart) (map[string]any, error) {
	var defaults struct {
		Global map[string]any `json:"global"`
	}
	if err := yaml.Unmarshal(c.Files["values.yaml"], &defaults); err != nil {
		return nil, err
	}
	global := map[string]any{}
	for _, op := range c.Bundle.Operators {
		key := chart.Key(op.Name)
		if own, _ := defaults.Global[key].(map[string]any); own["certificates"] == "generated" {
			global[key] = map[string]any{"certificates": "cert-manager"}
		}
	}
	values := map[string]any{"global": global}
	for _, p := range c.Parameters {
		if !p.Secret && p.Default == nil {
			helm.MergeValues(values, p.Values(blank(p)))
		}
	}
	return values, nil
}

// blank stands where a required parameter's value belongs.
func blank(p *chart.Parameter) string { return "REPLACE_WITH_" + model.VariableName(p.Name) }

// prerequisites says, in sentences, what must be done before the objects are applied.
func prerequisites(c artifact.Chart, objects, crds []*manifest.Object) (needs []string) {
	need := func(format string, args ...any) {
		if text := fmt.Sprintf(format, args...); !slices.Contains(needs, text) {
			needs = append(needs, text)
		}
	}
	if len(manifest.Select(objects, manifest.CRD)) < len(crds) {
		need("Apply crds.yaml.")
	}
	own := manifest.ScopesOf(crds)
	for _, o := range objects {
		_, isInstance := own[o.GroupKind()]
		switch group := o.GroupKind().Group; {
		case isInstance:
			need("Apply crds.yaml.")
		case group == manifest.Certificate.Group:
			need("Install cert-manager, which issues the operator's certificates.")
		case !scheme.Scheme.IsGroupRegistered(group) && !o.Is(manifest.CRD, manifest.APIService):
			need("Install what defines the kind %s.", o.GroupKind())
		}
	}
	for _, p := range c.Parameters {
		if !p.Secret && p.Default == nil {
			need("Put the value of the parameter %s in the place of %s.", p.Name, blank(p))
		}
	}
	for _, secret := range missingSecrets(c, objects) {
		need("%s", secret)
	}
	return needs
}

// missingSecrets names those that the chart leaves out for lack of values.
func missingSecrets(c artifact.Chart, objects []*manifest.Object) (needs []string) {
	namespace := c.Bundle.Namespace
	var read []string
	for _, o := range objects {
		for _, pod := range bundle.PodSpecs(o) {
			for _, list := range []string{"initContainers", "containers"} {
				for _, ref := range manifest.Maps(pod, list, "*", "env", "*", "valueFrom", "secretKeyRef") {
					read = append(read, fmt.Sprint(ref["name"]))
				}
			}
		}
	}
	for _, p := range c.Parameters {
		if name := bundle.ParameterSecret(p.Parameter); p.Secret && slices.Contains(read, name) {
			needs = append(needs, fmt.Sprintf("Create the Secret %s in namespace %s, with the parameter %s under the key %q.",
				name, namespace, p.Name, bundle.ParameterKey))
		}
	}
	for _, o := range manifest.Select(c.Bundle.Objects(), manifest.Secret) {
		isIt := func(rendered *manifest.Object) bool {
			return rendered.Is(manifest.Secret) && rendered.GetName() == o.GetName()
		}
		if len((&bundle.Item{Object: o}).SecretValues()) > 0 && !slices.ContainsFunc(objects, isIt) {
			needs = append(needs, fmt.Sprintf("Create the Secret %s, whose values are not released.", o.GetName()))
		}
	}
	return needs
}
