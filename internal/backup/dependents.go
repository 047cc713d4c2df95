package backup

import (
	"context"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operatorhost/operatorhost/internal/kube"
)

var (
	namespaceResource = corev1.SchemeGroupVersion.WithResource("namespaces")
	claimResource     = corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims")
	// ownerResources may stand between an instance and its data.
	ownerResources = []schema.GroupVersionResource{namespaceResource, appsv1.SchemeGroupVersion.WithResource("statefulsets")}
	// dataResources hold what an operator cannot make again. It makes its workloads and Services anew from a restored instance.
	dataResources = []schema.GroupVersionResource{
		corev1.SchemeGroupVersion.WithResource("configmaps"), corev1.SchemeGroupVersion.WithResource("secrets"), claimResource,
	}
)

// fewNamespaces are listed one by one. For more, one list of the whole cluster is cheaper.
const fewNamespaces = 10

// dependents finds what the cluster deletes along with some objects. Look for owners before what they own.
type dependents struct {
	clients *kube.Clients
	// scope is the namespaces to look in.
	scope []string
	// going has the first objects and all that were found, and goingNamespaces the names of the namespaces among them.
	going           map[types.UID]bool
	goingNamespaces map[string]bool
	// clusterScoped says that one of the first objects has no namespace. Only such an object can own a namespace.
	clusterScoped      bool
	claims, namespaces Tally
}

func newDependents(clients *kube.Clients, going map[types.UID]bool, namespaces []string) *dependents {
	d := &dependents{clients: clients, scope: namespaces, going: going, goingNamespaces: map[string]bool{}, clusterScoped: slices.Contains(namespaces, "")}
	if d.clusterScoped || len(namespaces) > fewNamespaces {
		d.scope = []string{metav1.NamespaceAll}
	}
	return d
}

func (d *dependents) goes(o metav1.Object) bool {
	// The cluster puts this ConfigMap into each namespace.
	if d.goingNamespaces[o.GetNamespace()] && o.GetName() != "kube-root-ca.crt" {
		return true
	}
	return slices.ContainsFunc(o.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return d.going[owner.UID] })
}

// find returns the part of the scope in which objects of a resource go.
func (d *dependents) find(ctx context.Context, resource schema.GroupVersionResource) (holding []string, err error) {
	if resource == namespaceResource && !d.clusterScoped {
		return nil, nil
	}
	for _, namespace := range d.scope {
		holds := false
		_, err := kube.Each(ctx, d.clients.Metadata.Resource(resource).Namespace(namespace).List, "", func(o *metav1.PartialObjectMetadata) error {
			if d.goes(o) {
				holds = true
				d.note(resource, o)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		if holds {
			holding = append(holding, namespace)
		}
	}
	return holding, nil
}

func (d *dependents) note(resource schema.GroupVersionResource, o metav1.Object) {
	d.going[o.GetUID()] = true
	switch resource {
	case namespaceResource:
		d.goingNamespaces[o.GetName()] = true
		d.namespaces.Add("Namespace", "", o.GetName())
	case claimResource:
		d.claims.Add(claimKind, o.GetNamespace(), o.GetName())
	}
}

// unsaved returns warnings of what goes and is in no file.
func (d *dependents) unsaved() (warnings []string) {
	if d.namespaces.Total > 0 {
		warnings = append(warnings, fmt.Sprintf("the instances own namespaces, which go with all that is in them. "+
			"Of that, only ConfigMaps, Secrets and PersistentVolumeClaims are saved:\n%s", &d.namespaces))
	}
	if d.claims.Total > 0 {
		warnings = append(warnings, fmt.Sprintf("volume claims go with the instances, and the data on their volumes is not saved. "+
			"It is lost unless a volume's reclaim policy is Retain:\n%s", &d.claims))
	}
	return warnings
}

// Unsaved returns warnings of what deleting some instances would take along, and no file can hold. It is for a command that asks before it saves.
func Unsaved(ctx context.Context, clients *kube.Clients, instances []kube.Instance) []string {
	going, namespaces := map[types.UID]bool{}, map[string]bool{}
	for _, instance := range instances {
		going[instance.UID], namespaces[instance.Namespace] = true, true
	}
	found := newDependents(clients, going, slices.Collect(maps.Keys(namespaces)))
	for _, resource := range append(slices.Clone(ownerResources), claimResource) {
		// Saving reports what cannot be listed.
		_, _ = found.find(ctx, resource)
	}
	return found.unsaved()
}
