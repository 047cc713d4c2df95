package backup

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/internal/kube"
)

// dataResources hold what an operator cannot make again. It makes its Deployments and Services anew from a restored instance.
var dataResources = []string{"configmaps", "secrets", "persistentvolumeclaims"}

// fewNamespaces are listed one by one. For more, one list of the whole cluster is cheaper.
const fewNamespaces = 10

// saveOwned saves the data that the garbage collector will delete along with the saved instances.
func (d *Deletion) saveOwned(ctx context.Context) error {
	d.mu.Lock()
	namespaces, fresh := slices.Sorted(maps.Keys(d.namespaces)), d.untold.Total > 0
	d.mu.Unlock()
	if !fresh {
		return nil
	}
	// An instance with no namespace may own objects in any.
	if len(namespaces) > fewNamespaces || namespaces[0] == "" {
		namespaces = []string{metav1.NamespaceAll}
	}
	for _, resource := range dataResources {
		for _, namespace := range namespaces {
			err := d.saveOwnedIn(ctx, resource, namespace)
			if apierrors.IsForbidden(err) {
				d.store.Progress.Warnf("any %s that the instances own go with them, and are not saved: %v", resource, err)
				break
			}
			if err != nil {
				return fmt.Errorf("the %s that they own cannot be saved: %w", resource, err)
			}
		}
	}
	return nil
}

func (d *Deletion) saveOwnedIn(ctx context.Context, name, namespace string) error {
	resource := corev1.SchemeGroupVersion.WithResource(name)
	owns := false
	_, err := kube.Each(ctx, d.store.Clients.Metadata.Resource(resource).Namespace(namespace).List, "", func(o *metav1.PartialObjectMetadata) error {
		owns = owns || d.ownsAny(o)
		return nil
	})
	if err != nil || !owns {
		return err
	}
	// Contents are read only where they are needed, as most clusters have many large Secrets.
	_, err = kube.Each(ctx, d.store.Clients.Dynamic.Resource(resource).Namespace(namespace).List, "", func(o *unstructured.Unstructured) error {
		if !d.ownsAny(o) {
			return nil
		}
		return d.addData(ctx, o)
	})
	return err
}

// addData saves an object of dataResources, unless that would write a secret parameter to a file.
func (d *Deletion) addData(ctx context.Context, o *unstructured.Unstructured) error {
	content, err := json.Marshal([]any{o.Object["data"], o.Object["binaryData"]})
	if err != nil {
		return err
	}
	if d.store.Progress.Redact(string(content)) != string(content) {
		d.store.Progress.Warnf("%s %s/%s goes too, and is not saved, since it holds a secret parameter", o.GetKind(), o.GetNamespace(), o.GetName())
		return nil
	}
	_, err = d.add(ctx, nil, o)
	return err
}

// ownsAny reports whether a saved object is among the owners of o.
func (d *Deletion) ownsAny(o metav1.Object) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.ContainsFunc(o.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return d.saved[owner.UID].version != "" })
}
