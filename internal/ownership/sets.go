package ownership

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/internal/kube"
)

// setPrefix starts the name of a Ref that stands for all objects of its resource that one AppHost has marked: those
// in its namespace or, with none, in all. A Lease has room for only some two thousand claims, so a large seed is claimed as sets.
// No object can have such a name, so the first release finds nothing under it.
const setPrefix = "*"

func (r Ref) isSet() bool { return strings.HasPrefix(r.Name, setPrefix) }

// setOf returns the set in which an AppHost's object is, in its namespace.
func setOf(ref Ref, owner string) Ref {
	ref.Name = setPrefix + owner
	return ref
}

// held is the claims of live runs.
type held map[Ref]bool

// has also finds an object through a set of the given AppHost.
func (h held) has(ref Ref, owner string) bool {
	everywhere := setOf(ref, owner)
	everywhere.Namespace = ""
	return h[ref] || h[setOf(ref, owner)] || h[everywhere]
}

// members lists the objects in a set, other than those that a live run holds.
func (r *Run) members(ctx context.Context, set Ref, holding held) ([]Ref, error) {
	owner := strings.TrimPrefix(set.Name, setPrefix)
	selector := EphemeralLabel + "=" + Format + "," + ownerLabel + "=" + owner
	var refs []Ref
	list := r.clients.Metadata.Resource(set.resource()).Namespace(set.Namespace).List
	_, err := kube.Each(ctx, list, selector, func(o *metav1.PartialObjectMetadata) error {
		if ref := RefTo(set.resource(), o.Namespace, o.Name); !holding.has(ref, owner) {
			refs = append(refs, ref)
		}
		return nil
	})
	return refs, kube.IgnoreNotFound(err)
}
