package render

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

// Random says what differed between two renders of a chart.
type Random struct {
	// Removed were left out, or replaced by something that does the same.
	Removed []string
	// Secrets have random values. Those are never written to a chart.
	Secrets []string
	// Fields are still random, as nothing can take their place.
	Fields []string
}

// remove returns the objects of one render, less what is different in another.
func (r *Random) remove(objects, again []*manifest.Object, namespace string) []*manifest.Object {
	if len(objects) != len(again) {
		r.Fields = append(r.Fields, "the number of objects")
		return objects
	}
	r.settleNames(objects, again)
	var kept, clients []*manifest.Object
	for i, o := range objects {
		switch {
		case reflect.DeepEqual(o.Object, again[i].Object):
		case o.Is(manifest.Secret):
			if described := describeCertificate(o); described != nil {
				r.Removed = append(r.Removed, "the certificate in "+o.String())
				kept = append(kept, described...)
				continue
			}
			r.Secrets = append(r.Secrets, o.String())
			r.compare(o, "metadata", o.Object["metadata"], again[i].Object["metadata"])
		default:
			r.compare(o, "", o.Object, again[i].Object)
			clients = append(clients, o)
		}
		kept = append(kept, o)
	}
	for _, client := range clients {
		askForCA(client, manifest.Select(kept, manifest.Certificate), namespace)
	}
	return kept
}

// settleNames takes the random ending off a name, there and wherever the name is used.
func (r *Random) settleNames(objects, again []*manifest.Object) {
	for i, o := range objects {
		first, second := o.GetName(), again[i].GetName()
		if first == second {
			continue
		}
		stem := first
		for !strings.HasPrefix(second, stem+"-") && stem != "" {
			stem = stem[:max(strings.LastIndex(stem, "-"), 0)]
		}
		taken := slices.ContainsFunc(objects, func(other *manifest.Object) bool { return other.Is(o.GroupKind()) && other.GetName() == stem })
		if stem == "" || taken {
			continue
		}
		for j := range objects {
			replaceText(objects[j].Object, first, stem)
			replaceText(again[j].Object, second, stem)
		}
		r.Removed = append(r.Removed, "the ending of the name of "+o.String())
	}
}

func replaceText(node any, from, to string) any {
	switch node := node.(type) {
	case string:
		return strings.ReplaceAll(node, from, to)
	case []any:
		for i, item := range node {
			node[i] = replaceText(item, from, to)
		}
	case map[string]any:
		for key, value := range node {
			node[key] = replaceText(value, from, to)
		}
	}
	return node
}

// compare deletes from first the differing fields that an object can do without, and records the others.
func (r *Random) compare(o *manifest.Object, path string, first, second any) {
	if reflect.DeepEqual(first, second) {
		return
	}
	switch first := first.(type) {
	case map[string]any:
		other, _ := second.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(first)) {
			dispensable := key == "caBundle" || strings.HasSuffix(path, "metadata.annotations") || strings.HasSuffix(path, "metadata.labels")
			if dispensable && !reflect.DeepEqual(first[key], other[key]) {
				delete(first, key)
				r.Removed = append(r.Removed, key+" of "+o.String())
				continue
			}
			r.compare(o, strings.TrimPrefix(path+"."+key, "."), first[key], other[key])
		}
		return
	case []any:
		if other, _ := second.([]any); len(other) == len(first) {
			for i := range first {
				r.compare(o, fmt.Sprintf("%s[%d]", path, i), first[i], other[i])
			}
			return
		}
	}
	r.Fields = append(r.Fields, path+" of "+o.String())
}
