// Package plain writes one operator as YAML files with a kustomization.
package plain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/helm/helmmark"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

// Build returns the files by their slash-separated paths, and warnings for the user.
func Build(b *bundle.Bundle) (files map[string][]byte, warnings []string, err error) {
	chosen, err := Choose(b, b.Namespace)
	if err != nil {
		return nil, nil, err
	}
	files = map[string][]byte{}
	var resources []any
	add := func(name string, object map[string]any) {
		files[name] = append([]byte("---\n"), yamlgen.Plain(object)...)
		resources = append(resources, name)
	}
	if namespace := Namespace(b); namespace != nil {
		add("namespace.yaml", namespace)
	}
	for _, item := range chosen.Items {
		add(item.File, item.Object.Object)
	}
	files["kustomization.yaml"] = yamlgen.Plain(yamlgen.Fields{
		{Key: "apiVersion", Value: "kustomize.config.k8s.io/v1beta1",
			Comment: "Written by apphost publish. Apply it with: kubectl apply --server-side -k ."},
		{Key: "kind", Value: "Kustomization"},
		{Key: "resources", Value: resources, Comment: strings.Join(chosen.Omissions, "\n")},
	})
	lacks := chosen.lacks.Warnings(func(bundle.Config) bool { return false })
	return files, slices.Concat(chosen.Omissions, chosen.Doubts, lacks), nil
}

// Choice is what an output without values can hold of a bundle.
type Choice struct {
	// Items are in an order that applies.
	Items []*bundle.Item
	// Omissions say what is left out, and Doubts what may not have followed the namespace.
	Omissions, Doubts []string
	lacks             bundle.Lacks
}

// Choose returns the bundle's objects for a namespace, with each parameter at its default.
func Choose(b *bundle.Bundle, namespace string) (Choice, error) {
	items, doubts, err := b.Items(namespace)
	if err != nil {
		return Choice{}, err
	}
	lacks := bundle.FindLacks(items)
	used := &parameters{namespace: namespace}
	if err := b.Wire(items, namespace, used); err != nil {
		return Choice{}, err
	}
	slices.SortStableFunc(items, func(a, b *bundle.Item) int { return stage(a) - stage(b) })
	c := Choice{Omissions: used.warnings, Doubts: doubts, lacks: lacks}
	for _, item := range items {
		switch op := item.Owners[0]; {
		case helmmark.SkippedByInstall(item.Object):
			c.Omissions = append(c.Omissions,
				fmt.Sprintf("%s is a Helm hook that an install does not run, and is left out: publish a chart to keep it", item.Object))
		case len(item.SecretValues()) > 0:
			c.Omissions = append(c.Omissions,
				fmt.Sprintf("%s holds values and is left out, as no secret is written to a file: create it in namespace %s yourself",
					item.Object, item.GetNamespace()))
		case bundle.IsAccount(item.Object, namespace, op.Account) && !op.CreateAccount:
		default:
			c.Items = append(c.Items, item)
		}
	}
	return c, nil
}

// stage orders objects so that each finds what it needs, and no webhook intercepts its own operator.
func stage(item *bundle.Item) int {
	switch {
	case item.Is(manifest.CRD, manifest.Namespace):
		return 0
	case item.Workload:
		return 2
	case item.Is(manifest.MutatingWebhooks, manifest.ValidatingWebhooks):
		return 3
	}
	return 1
}

// builtIn namespaces are not ours to label, or to delete with "kubectl delete -k".
func builtIn(namespace string) bool {
	return slices.Contains([]string{"default", "kube-system", "kube-public", "kube-node-lease"}, namespace)
}

// Namespace returns the object of the bundle's namespace, or nil if every cluster has it.
func Namespace(b *bundle.Bundle) map[string]any {
	if builtIn(b.Namespace) {
		return nil
	}
	metadata := map[string]any{"name": b.Namespace}
	if len(b.NamespaceLabels) > 0 {
		labels := map[string]any{}
		for key, value := range b.NamespaceLabels {
			labels[key] = value
		}
		metadata["labels"] = labels
	}
	return map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
}
