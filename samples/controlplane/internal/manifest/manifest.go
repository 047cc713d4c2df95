// Package manifest converts between Kubernetes objects and the platform's resources. It does no I/O.
package manifest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/operatorhost/operatorhost/samples/controlplane/internal/platform"
)

// The label that a Secret needs in order to be seen, and the annotations that are not tags.
const (
	ManagedBy = "app.kubernetes.io/managed-by"
	Operator  = "cpln-operator"

	prefix          = "cpln.io/"
	Org             = prefix + "org"
	NameReplacement = prefix + "name-replacement"
	ResourcePolicy  = prefix + "resource-policy"
)

// GroupVersion is that of every custom resource.
var GroupVersion = schema.GroupVersion{Group: "cpln.io", Version: "v1"}

// unsynced are the top-level fields that belong to one side only. Tags are handled on their own.
var unsynced = []string{
	"apiVersion", "kind", "metadata", "org", "gvc", "status", "tags",
	"name", "id", "version", "created", "lastModified", "links",
}

// New returns an empty object for a platform kind: a native Secret, or else a custom resource.
func New(kind string) *unstructured.Unstructured {
	if kind == "secret" {
		return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Secret"}}
	}
	return Custom(kind)
}

// Custom returns an empty custom resource.
func Custom(kind string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": GroupVersion.String(), "kind": kind}}
}

// Ref says which resource an object stands for.
func Ref(o *unstructured.Unstructured) platform.Ref {
	ref := platform.Ref{Kind: strings.ToLower(o.GetKind()), Name: cmp.Or(o.GetAnnotations()[NameReplacement], o.GetName())}
	ref.Org, _ = o.Object["org"].(string)
	ref.GVC, _ = o.Object["gvc"].(string)
	if IsSecret(o) {
		ref.Org = o.GetAnnotations()[Org]
	}
	return ref
}

// ToPlatform returns the resource that an object asks for.
func ToPlatform(o *unstructured.Unstructured) (platform.Resource, error) {
	tags := map[string]any{}
	for key, value := range o.GetAnnotations() {
		if isTag(key) {
			tags[strings.TrimPrefix(key, prefix)] = value
		}
	}
	listed, _ := o.Object["tags"].(map[string]any)
	maps.Copy(tags, listed)
	resource := platform.Resource{"tags": tags}
	if IsSecret(o) {
		return resource, secretToPlatform(o, resource)
	}
	copySynced(resource, o.Object)
	return resource, nil
}

// FromPlatform makes an object say what the resource says.
func FromPlatform(o *unstructured.Unstructured, resource platform.Resource) error {
	annotations, listed := map[string]string{}, map[string]any{}
	maps.Copy(annotations, o.GetAnnotations())
	maps.DeleteFunc(annotations, func(key, _ string) bool { return isTag(key) })
	wasListed, _ := o.Object["tags"].(map[string]any)
	tags, _ := resource["tags"].(map[string]any)
	for key, value := range tags {
		// A tag stays where its author put it. A new one becomes an annotation if it can be one.
		if text, ok := value.(string); ok && wasListed[key] == nil && isTag(prefix+key) {
			annotations[prefix+key] = text
		} else {
			listed[key] = value
		}
	}
	if len(annotations) == 0 {
		annotations = nil
	}
	o.SetAnnotations(annotations)
	if IsSecret(o) {
		return secretFromPlatform(o, resource)
	}
	maps.DeleteFunc(o.Object, func(field string, _ any) bool { return field == "tags" || !slices.Contains(unsynced, field) })
	copySynced(o.Object, resource)
	if len(listed) > 0 {
		o.Object["tags"] = listed
	}
	return nil
}

// Export returns a manifest that would create the resource.
func Export(ref platform.Ref, resource platform.Resource) (*unstructured.Unstructured, error) {
	o, annotations := New(ref.Kind), map[string]string{}
	o.SetName(strings.ToLower(strings.ReplaceAll(ref.Name, "_", "-")))
	if o.GetName() != ref.Name {
		annotations[NameReplacement] = ref.Name
	}
	if IsSecret(o) {
		o.SetLabels(map[string]string{ManagedBy: Operator})
		o.Object["type"], annotations[Org] = resource["type"], ref.Org
	} else {
		o.Object["org"] = ref.Org
	}
	if slices.Contains(platform.GVCKinds, ref.Kind) {
		o.Object["gvc"] = ref.GVC
	}
	o.SetAnnotations(annotations)
	return o, FromPlatform(o, resource)
}

func isTag(annotation string) bool {
	return strings.HasPrefix(annotation, prefix) && len(validation.IsQualifiedName(annotation)) == 0 &&
		!slices.Contains([]string{Org, NameReplacement, ResourcePolicy}, annotation)
}

func copySynced(to, from map[string]any) {
	for field, value := range from {
		if !slices.Contains(unsynced, field) {
			to[field] = value
		}
	}
}
