// Package ownership records in a cluster what a run made there, so that it
// removes exactly that, even after kill -9.
//
// Each object is created with a mark. Each run holds one Lease, which lists
// its claims: the objects that it uses or is about to create. An object is
// removed when it is still marked, nobody else has applied it, and the last
// live run that claims it lets go.
//
// A run that was suspended for longer than its Lease lasts may have been taken
// for dead. [Run.LeaseChanged] tells it so, and [Run.Reacquire] lets it go on.
package ownership

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// These names and Format are stored in clusters: see docs/compatibility.md.
const (
	Format = "v1"
	// EphemeralLabel marks an object that goes when its last run does.
	EphemeralLabel = "operatorhost.dev/ephemeral"
	// PersistentLabel marks a CRD that a run created to stay, which deploy may adopt.
	PersistentLabel = "operatorhost.dev/persistent"
	ownerLabel      = "operatorhost.dev/apphost"
	// FieldManager is the name under which a run writes.
	FieldManager = "apphost-run"
)

// CRDs is the resource of CustomResourceDefinitions.
var CRDs = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

// Ref names an object in a cluster.
type Ref struct {
	Group     string `json:"group,omitempty"`
	Version   string `json:"version"`
	Resource  string `json:"resource"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// RefTo names an object of a resource.
func RefTo(resource schema.GroupVersionResource, namespace, name string) Ref {
	return Ref{Group: resource.Group, Version: resource.Version, Resource: resource.Resource, Namespace: namespace, Name: name}
}

// CRD names a CustomResourceDefinition.
func CRD(name string) Ref { return RefTo(CRDs, "", name) }

func (r Ref) resource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: r.Group, Version: r.Version, Resource: r.Resource}
}

// IsCRD reports whether the object is a CustomResourceDefinition.
func (r Ref) IsCRD() bool { return r.resource() == CRDs }

// IsWebhook reports whether the object is a webhook configuration.
func (r Ref) IsWebhook() bool { return strings.HasSuffix(r.Resource, "webhookconfigurations") }

func (r Ref) String() string {
	switch {
	case r.IsCRD():
		return "CRD " + r.Name
	case r.isSet():
		return strings.TrimSuffix("the seeded "+r.Resource+" in "+r.Namespace, " in ")
	case r.Namespace == "":
		return r.Resource + " " + r.Name
	}
	return r.Resource + " " + r.Namespace + "/" + r.Name
}

// Unmark takes the mark off a copy of an object.
func Unmark(o metav1.Object) {
	labels := o.GetLabels()
	delete(labels, EphemeralLabel)
	delete(labels, ownerLabel)
	o.SetLabels(labels)
}

func marked(o metav1.Object) bool { return o.GetLabels()[EphemeralLabel] == Format }

// Ephemeral reports whether some run created the object and nobody has taken it since.
func Ephemeral(ref Ref, o metav1.Object) bool { return marked(o) && takenBy(ref, o) == "" }
