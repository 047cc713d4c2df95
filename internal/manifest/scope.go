package manifest

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Groups in which every kind is cluster-scoped, and such kinds of other groups.
var (
	clusterGroups = map[string]bool{
		admissionGroup: true, CRD.Group: true, APIService.Group: true,
		"flowcontrol.apiserver.k8s.io": true, "node.k8s.io": true,
	}
	clusterKinds = map[string]bool{
		"Namespace": true, "Node": true, "PersistentVolume": true, "PriorityClass": true,
		"StorageClass": true, "CSIDriver": true, "CSINode": true, "VolumeAttachment": true, "VolumeAttributesClass": true,
		"VolumeSnapshotClass": true, "IngressClass": true, "GatewayClass": true, "DeviceClass": true, "ResourceSlice": true,
		"CertificateSigningRequest": true, "IPAddress": true, "ServiceCIDR": true, "SecurityContextConstraints": true,
	}
)

// Scopes tells, with no cluster to ask, which kinds live in a namespace.
type Scopes map[schema.GroupKind]bool

// ScopesOf learns from the CRDs among objects.
func ScopesOf(objects []*Object) Scopes {
	scopes := Scopes{}
	for _, crd := range Select(objects, CRD) {
		group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
		kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
		scope, _, _ := unstructured.NestedString(crd.Object, "spec", "scope")
		scopes[schema.GroupKind{Group: group, Kind: kind}] = scope != "Cluster"
	}
	return scopes
}

// Namespaced reports whether the object belongs in a namespace. Of a kind that
// it does not know, it goes by the custom that ClusterIssuer and its like follow.
func (s Scopes) Namespaced(o *Object) bool {
	kind := o.GroupKind()
	if namespaced, known := s[kind]; known {
		return namespaced
	}
	return !clusterGroups[kind.Group] && !clusterKinds[kind.Kind] &&
		(!strings.HasPrefix(kind.Kind, "Cluster") || kind.Kind == "Cluster")
}
