package backup

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operatorhost/operatorhost/internal/kube"
)

// saveOwned saves the data that the garbage collector will delete along with the saved objects.
func (d *Deletion) saveOwned(ctx context.Context) error {
	d.mu.Lock()
	fresh, going := d.untold.Total > 0, map[types.UID]bool{}
	for uid := range d.saved {
		going[uid] = true
	}
	namespaces := slices.Collect(maps.Keys(d.namespaces))
	d.mu.Unlock()
	if !fresh {
		return nil
	}
	found := newDependents(d.store.Clients, going, namespaces)
	for _, resource := range slices.Concat(ownerResources, dataResources) {
		holding, err := found.find(ctx, resource)
		if err == nil && resource.Group == corev1.GroupName {
			err = d.saveDependents(ctx, found, resource.Resource, holding)
		}
		switch {
		case apierrors.IsForbidden(err) && resource.Group == corev1.GroupName:
			d.store.Progress.Warnf("any %s that the instances own go with them, and are not saved: %v", resource.Resource, err)
		case err != nil && !apierrors.IsForbidden(err):
			return fmt.Errorf("the %s that they own cannot be saved: %w", resource.Resource, err)
		}
	}
	// Destroy has given these before its question.
	if d.file.reason != Destroy {
		for _, warning := range found.unsaved() {
			d.store.Progress.Warnf("%s", warning)
		}
	}
	return nil
}

// saveDependents reads contents only in the namespaces that need it, as most clusters have many large Secrets.
func (d *Deletion) saveDependents(ctx context.Context, found *dependents, resource string, namespaces []string) error {
	client := d.store.Clients.Dynamic.Resource(corev1.SchemeGroupVersion.WithResource(resource))
	for _, namespace := range namespaces {
		_, err := kube.Each(ctx, client.Namespace(namespace).List, "", func(o *unstructured.Unstructured) error {
			if !found.goes(o) {
				return nil
			}
			return d.addData(ctx, o)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// addData saves an object, unless that would write a secret parameter to a file.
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
