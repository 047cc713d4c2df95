// Package install is a release as single files for kubectl. They are the chart, rendered, so the two ways to install agree.
package install

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/helm/helmmark"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/plain"
	"github.com/operatorhost/operatorhost/publish/internal/release/artifact"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

// Format writes install.yaml and crds.yaml.
type Format struct{}

// Build implements artifact.Format.
func (Format) Build(in *artifact.Input) (out artifact.Output, err error) {
	objects, err := render(in.Chart)
	if err != nil {
		return out, err
	}
	objects, random, err := repeatable(in.Chart, objects)
	if err != nil {
		return out, err
	}
	crds := objects
	if in.WithCRDs.Chart != in.Chart.Chart {
		if crds, err = render(in.WithCRDs); err != nil {
			return out, err
		}
	}
	crds = manifest.Select(crds, manifest.CRD)
	scopes := manifest.ScopesOf(crds)
	slices.SortStableFunc(objects, func(a, b *manifest.Object) int { return stage(a, scopes) - stage(b, scopes) })

	needs := prerequisites(in.Chart, objects, crds)
	for _, o := range random {
		needs = append(needs, fmt.Sprintf("Create the %s, which the chart makes differently for every installation.", o))
	}
	if len(needs) > 0 {
		out.Warnings = []string{"whoever applies install.yaml must first do this, as its first lines say:\n  " + strings.Join(needs, "\n  ")}
	}
	install, onlyCRDs := header(in, "install.yaml", needs), header(in, "crds.yaml", nil)
	if namespace := plain.Namespace(in.Chart.Bundle); namespace != nil {
		add(install, namespace)
	}
	for _, o := range objects {
		add(install, o.Object)
	}
	for _, o := range crds {
		add(onlyCRDs, o.Object)
	}
	out.Files = map[string][]byte{"install.yaml": install.Bytes()}
	if len(crds) > 0 {
		out.Files["crds.yaml"] = onlyCRDs.Bytes()
	}
	return out, nil
}

func render(c artifact.Chart) ([]*manifest.Object, error) {
	values, err := valuesFor(c)
	if err != nil {
		return nil, err
	}
	objects, err := helm.PreviewWith(c.Files, c.HelmRelease, c.Bundle.Namespace, values)
	if err != nil {
		return nil, fmt.Errorf("writing install.yaml: %w", err)
	}
	objects = slices.DeleteFunc(objects, func(o *manifest.Object) bool { return helmmark.SkippedByInstall(o) })
	for _, o := range objects {
		helmmark.Strip(o)
	}
	return objects, nil
}

// repeatable sets apart the objects that a maintainer's own template fills with something random, such as a password.
func repeatable(c artifact.Chart, objects []*manifest.Object) (same, random []*manifest.Object, err error) {
	if !slices.ContainsFunc(c.Bundle.Operators, func(op *bundle.Operator) bool { return len(op.ChartExtras) > 0 }) {
		return objects, nil, nil
	}
	again, err := render(c)
	for _, o := range objects {
		if slices.ContainsFunc(again, func(other *manifest.Object) bool { return reflect.DeepEqual(o.Object, other.Object) }) {
			same = append(same, o)
		} else {
			random = append(random, o)
		}
	}
	return same, random, err
}

// stage orders objects so that each finds what it needs, and no webhook intercepts the rest of the file.
func stage(o *manifest.Object, own manifest.Scopes) int {
	_, isInstance := own[o.GroupKind()]
	switch {
	case o.Is(manifest.Namespace, manifest.CRD):
		return 0
	case o.Is(manifest.ServiceAccount, manifest.Role, manifest.ClusterRole):
		// Whoever binds a role that does not exist yet needs more rights.
		return 1
	case len(bundle.PodSpecs(o)) > 0:
		return 3
	case isInstance:
		return 4
	case o.Is(manifest.MutatingWebhooks, manifest.ValidatingWebhooks, manifest.APIService),
		strings.HasSuffix(o.GetKind(), "AdmissionPolicyBinding"):
		return 5
	}
	return 2
}

func header(in *artifact.Input, file string, needs []string) *bytes.Buffer {
	text := &bytes.Buffer{}
	fmt.Fprintf(text, "# %s %s, written by apphost release.\n", in.Chart.Name, in.Version.Typed)
	for _, need := range needs {
		fmt.Fprintf(text, "# %s\n", strings.Join(strings.Fields(need), " "))
	}
	fmt.Fprintf(text, "# Apply it with: kubectl apply --server-side -f %s\n", file)
	return text
}

func add(file *bytes.Buffer, object map[string]any) {
	file.WriteString("---\n")
	file.Write(yamlgen.Plain(object))
}
