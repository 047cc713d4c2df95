package bundle

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

// Item is an object to publish.
type Item struct {
	*manifest.Object
	// Owners are the operators that bring it. Most objects have one.
	Owners []*Operator
	// Workload marks its owner's Deployment, StatefulSet or DaemonSet, or a task's Job.
	Workload bool
	// File is a file name that no other item has, on any file system.
	File string
	// Wired are the keys of a Secret's stringData that held placeholders.
	Wired []WiredKey
}

// WiredKey is a key of a Secret whose value is put together, and so is not itself a secret.
type WiredKey struct {
	Key string
	// HasText says that the value had more than placeholders.
	HasText bool
}

// Items returns a copy of every object, once each, with the operators' own
// namespaces replaced by namespace, and warnings about what may not have followed.
func (b *Bundle) Items(namespace string) (items []*Item, warnings []string, err error) {
	type identity struct {
		kind            schema.GroupKind
		namespace, name string
	}
	seen, files := map[identity]*Item{}, FileNames{}
	for _, op := range b.Workloads() {
		p, err := op.InNamespace(namespace)
		if err != nil {
			return nil, nil, fmt.Errorf("%s %q: %w", op.Noun(), op.Name, err)
		}
		for _, warning := range p.Warnings[len(op.Warnings):] {
			warnings = append(warnings, fmt.Sprintf("%s %q: %s", op.Noun(), op.Name, warning))
		}
		deployment, err := p.WorkloadObject()
		if err != nil {
			return nil, nil, fmt.Errorf("operator %q: %w", op.Name, err)
		}
		pruneDeployment(deployment)
		if op.Task {
			becomeJob(deployment)
		}
		for _, o := range append(p.Objects, deployment) {
			id := identity{o.GroupKind(), o.GetNamespace(), o.GetName()}
			first, ok := seen[id]
			switch {
			case !ok:
				seen[id] = &Item{Object: o, Owners: []*Operator{op}, Workload: o == deployment, File: files.Take(o.GetKind(), o.GetName())}
				items = append(items, seen[id])
			case op.Resource != nil:
				return nil, nil, fmt.Errorf("resource %q needs a %s, which operator %q already has: rename the resource",
					op.Name, o, first.Owners[0].Name)
			case first.Workload || o == deployment:
				return nil, nil, fmt.Errorf("operators %q and %q both have a %s, and each needs its own: "+
					"rename one, or publish them to different environments",
					first.Owners[0].Name, op.Name, o)
			case !reflect.DeepEqual(first.Object.Object, o.Object):
				return nil, nil, fmt.Errorf("%s differs between operator %q (%s) and operator %q (%s): "+
					"make the two the same, rename one, or publish them to different environments",
					o, first.Owners[0].Name, first.Source, op.Name, o.Source)
			case !slices.Contains(first.Owners, op):
				first.Owners = append(first.Owners, op)
			}
		}
	}
	return items, warnings, nil
}

// pruneDeployment removes what the Go type adds. Other empty mappings, such as emptyDir, have a meaning.
func pruneDeployment(o *manifest.Object) {
	dropNulls(o.Object)
	dropEmpty := func(key string, path ...string) {
		for _, holder := range manifest.Maps(o.Object, path...) {
			if value, ok := holder[key].(map[string]any); ok && len(value) == 0 {
				delete(holder, key)
			}
		}
	}
	dropEmpty("strategy", "spec")
	dropEmpty("resources", "spec", "template", "spec", "containers", "*")
	dropEmpty("resources", "spec", "template", "spec", "initContainers", "*")
}

func dropNulls(node any) {
	switch node := node.(type) {
	case map[string]any:
		maps.DeleteFunc(node, func(_ string, value any) bool { return value == nil })
		for _, value := range node {
			dropNulls(value)
		}
	case []any:
		for _, item := range node {
			dropNulls(item)
		}
	}
}

var unsafeInFileName = regexp.MustCompile(`[^a-z0-9.-]+`)

// FileNames counts how often each file name has been asked for.
type FileNames map[string]int

// Take returns a file name for an object that it has not returned before.
func (taken FileNames) Take(kind, object string) string {
	if kind == manifest.CRD.Kind {
		kind = "crd"
	}
	stem := unsafeInFileName.ReplaceAllString(strings.ToLower(kind+"-"+object), "-")
	stem = stem[:min(len(stem), 100)]
	name := stem + ".yaml"
	for first := name; taken[name] > 0; {
		taken[first]++
		name = fmt.Sprintf("%s-%d.yaml", stem, taken[first])
	}
	taken[name] = 1
	return name
}

// SecretValues returns the fields of a Secret that hold a value, which must
// never be written to a file, by the section that they are in.
func (i *Item) SecretValues() map[string][]Ref {
	if !i.Is(manifest.Secret) {
		return nil
	}
	refs := map[string][]Ref{}
	for _, section := range []string{"data", "stringData"} {
		for _, data := range manifest.Maps(i.Object.Object, section) {
			for _, key := range slices.Sorted(maps.Keys(data)) {
				if data[key] != nil && data[key] != "" {
					refs[section] = append(refs[section], Ref{data, key})
				}
			}
		}
	}
	return refs
}
