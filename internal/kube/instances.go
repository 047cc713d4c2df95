package kube

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
)

// Instance is an object, as far as deleting it goes.
type Instance struct {
	Kind, Namespace, Name string
	UID                   types.UID
	// Finalizers are those that need an operator. The garbage collector's own are left out.
	Finalizers []string

	resource schema.GroupVersionResource
	// held says that the object has finalizers of any sort.
	held bool
}

// InstanceOf describes an object.
func InstanceOf(o *unstructured.Unstructured) Instance {
	finalizers := slices.DeleteFunc(o.GetFinalizers(), func(name string) bool {
		return name == metav1.FinalizerDeleteDependents || name == metav1.FinalizerOrphanDependents
	})
	return Instance{
		Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: o.GetName(), UID: o.GetUID(),
		Finalizers: finalizers, held: len(o.GetFinalizers()) > 0,
	}
}

// Path is "namespace/name", or the name of an instance that has no namespace.
func (i Instance) Path() string { return path.Join(i.Namespace, i.Name) }

// String names the instance and its finalizers.
func (i Instance) String() string {
	return fmt.Sprintf("%s %s: %s", i.Kind, i.Path(), strings.Join(i.Finalizers, ", "))
}

// instanceResource prefers the storage version, which needs no conversion webhook. Its version is "" if none is served.
func instanceResource(crd *CRD) schema.GroupVersionResource {
	resource := schema.GroupVersionResource{Group: crd.Spec.Group, Resource: crd.Spec.Names.Plural}
	for _, version := range crd.Spec.Versions {
		if version.Served && (version.Storage || resource.Version == "") {
			resource.Version = version.Name
		}
	}
	return resource
}

// Instances lists a CRD's instances in all namespaces. A CRD that is not served has none.
func (c *Clients) Instances(ctx context.Context, crd *CRD) ([]Instance, error) {
	resource := instanceResource(crd)
	if resource.Version == "" {
		return nil, nil
	}
	list, err := c.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, IgnoreNotFound(fmt.Errorf("listing %s: %w", crd.Name, err))
	}
	instances := make([]Instance, len(list.Items))
	for i := range list.Items {
		instances[i] = InstanceOf(&list.Items[i])
		instances[i].resource = resource
	}
	return instances, nil
}

// DeleteInstances deletes the instances that the CRDs have now, waits until their
// finalizers have run, and returns them. The CRDs stay, so giving up leaves none Terminating.
func (c *Clients) DeleteInstances(ctx context.Context, crds []*CRD, timeout time.Duration) ([]Instance, error) {
	var deleted []Instance
	// Every kind is deleted before any is waited for, as one finalizer may wait for another kind to go.
	for _, crd := range crds {
		instances, err := c.Instances(ctx, crd)
		if err != nil {
			return deleted, err
		}
		for _, i := range instances {
			err := c.clientOf(i).Delete(ctx, i.Name, *metav1.NewPreconditionDeleteOptions(string(i.UID)))
			if IgnoreNotFound(err) != nil && !IsRace(err) {
				return deleted, fmt.Errorf("deleting %s %s: %w", i.Kind, i.Path(), err)
			}
			deleted = append(deleted, i)
		}
	}
	left := deleted
	return deleted, Until(ctx, timeout, func(ctx context.Context) error {
		for ; len(left) > 0; left = left[1:] {
			i := left[0]
			o, err := c.clientOf(i).Get(ctx, i.Name, metav1.GetOptions{})
			switch {
			case apierrors.IsNotFound(err), err == nil && o.GetUID() != i.UID:
				continue
			case err == nil:
				i = InstanceOf(o)
			case ctx.Err() == nil:
				return err
			}
			return NotYet("%s %s still has the finalizers %v", i.Kind, i.Path(), i.Finalizers)
		}
		return nil
	})
}

// clearFinalizers returns the instances that lost an operator's finalizer, and the last error.
func (c *Clients) clearFinalizers(ctx context.Context, instances []Instance) (cleared []Instance, failure error) {
	for _, i := range instances {
		if !i.held {
			continue
		}
		patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"finalizers":null}}`, i.UID)
		_, err := c.clientOf(i).Patch(ctx, i.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		if IgnoreNotFound(err) != nil {
			failure = err
		} else if len(i.Finalizers) > 0 {
			cleared = append(cleared, i)
		}
	}
	return cleared, failure
}

func (c *Clients) clientOf(i Instance) dynamic.ResourceInterface {
	return c.Dynamic.Resource(i.resource).Namespace(i.Namespace)
}
