// Package manifest reads and writes Kubernetes objects as files hold them.
package manifest

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The kinds that get special treatment.
var (
	CRD                = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	Deployment         = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	StatefulSet        = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	DaemonSet          = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	Namespace          = schema.GroupKind{Kind: "Namespace"}
	ServiceAccount     = schema.GroupKind{Kind: "ServiceAccount"}
	Service            = schema.GroupKind{Kind: "Service"}
	ConfigMap          = schema.GroupKind{Kind: "ConfigMap"}
	Secret             = schema.GroupKind{Kind: "Secret"}
	Role               = schema.GroupKind{Group: rbacGroup, Kind: "Role"}
	ClusterRole        = schema.GroupKind{Group: rbacGroup, Kind: "ClusterRole"}
	RoleBinding        = schema.GroupKind{Group: rbacGroup, Kind: "RoleBinding"}
	ClusterRoleBinding = schema.GroupKind{Group: rbacGroup, Kind: "ClusterRoleBinding"}
	MutatingWebhooks   = schema.GroupKind{Group: admissionGroup, Kind: "MutatingWebhookConfiguration"}
	ValidatingWebhooks = schema.GroupKind{Group: admissionGroup, Kind: "ValidatingWebhookConfiguration"}
	APIService         = schema.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"}
	Certificate        = schema.GroupKind{Group: "cert-manager.io", Kind: "Certificate"}
)

// Workloads are the kinds that an operator can run as.
var Workloads = []schema.GroupKind{Deployment, StatefulSet, DaemonSet}

const (
	rbacGroup      = "rbac.authorization.k8s.io"
	admissionGroup = "admissionregistration.k8s.io"
)

// Object is a Kubernetes object and the place it came from.
type Object struct {
	unstructured.Unstructured
	// Source is for messages. It is "file:line", or names what generated the object.
	Source string
	// Generated marks an object that was made up for a project whose manifests lack it.
	Generated bool
}

// GroupKind returns the object's kind, whatever its version.
func (o *Object) GroupKind() schema.GroupKind { return o.GroupVersionKind().GroupKind() }

// Is reports whether the object is of any of the kinds.
func (o *Object) Is(kinds ...schema.GroupKind) bool {
	own := o.GroupKind()
	for _, kind := range kinds {
		if own == kind {
			return true
		}
	}
	return false
}

// IsRBAC reports whether the object is a role or a binding.
func (o *Object) IsRBAC() bool { return o.GroupKind().Group == rbacGroup }

// String names the object in messages.
func (o *Object) String() string { return o.GetKind() + " " + o.GetName() }

// Clone returns a deep copy.
func (o *Object) Clone() *Object {
	return &Object{Unstructured: *o.DeepCopy(), Source: o.Source, Generated: o.Generated}
}

// Select returns the objects that are of any of the kinds.
func Select(objects []*Object, kinds ...schema.GroupKind) []*Object {
	var selected []*Object
	for _, o := range objects {
		if o.Is(kinds...) {
			selected = append(selected, o)
		}
	}
	return selected
}

// As converts an object to its Go type.
func As[T any](o *Object) (*T, error) {
	typed := new(T)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, typed); err != nil {
		return nil, fmt.Errorf("%s: %s: %w", o.Source, o, err)
	}
	return typed, nil
}

// From converts a typed object, whose apiVersion and kind must be set, and drops its status.
func From(typed runtime.Object, source string) (*Object, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	delete(fields, "status")
	return &Object{Unstructured: unstructured.Unstructured{Object: fields}, Source: source}, nil
}

// Maps returns the mappings found by following path from root, where "*" stands
// for every item of a list. They are the object's own, not copies.
func Maps(root map[string]any, path ...string) []map[string]any {
	nodes := []any{root}
	for _, step := range path {
		var next []any
		for _, node := range nodes {
			switch node := node.(type) {
			case []any:
				if step == "*" {
					next = append(next, node...)
				}
			case map[string]any:
				next = append(next, node[step])
			}
		}
		nodes = next
	}
	var found []map[string]any
	for _, node := range nodes {
		if m, ok := node.(map[string]any); ok {
			found = append(found, m)
		}
	}
	return found
}

// ServiceReferences returns the Services that the API server calls for a webhook configuration, a CRD or an APIService.
func ServiceReferences(o *Object) []map[string]any {
	switch {
	case o.Is(MutatingWebhooks, ValidatingWebhooks):
		return Maps(o.Object, "webhooks", "*", "clientConfig", "service")
	case o.Is(CRD):
		return Maps(o.Object, "spec", "conversion", "webhook", "clientConfig", "service")
	case o.Is(APIService):
		return Maps(o.Object, "spec", "service")
	}
	return nil
}

// IssuedSecret returns the name of the Secret that a cert-manager Certificate asks for, or "".
func IssuedSecret(certificate *Object) string {
	name, _, _ := unstructured.NestedString(certificate.Object, "spec", "secretName")
	return name
}
