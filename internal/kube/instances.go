package kube

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Instance is an object, as far as deleting it goes.
type Instance struct {
	Kind, Namespace, Name string
	UID                   types.UID
	// Finalizers are those that need an operator. The garbage collector's own are left out.
	Finalizers []string

	// held says that the object has finalizers of any sort.
	held bool
}

// InstanceOf describes an object of a kind.
func InstanceOf(kind string, o metav1.Object) Instance {
	finalizers := slices.DeleteFunc(slices.Clone(o.GetFinalizers()), func(name string) bool {
		return name == metav1.FinalizerDeleteDependents || name == metav1.FinalizerOrphanDependents
	})
	return Instance{
		Kind: kind, Namespace: o.GetNamespace(), Name: o.GetName(), UID: o.GetUID(),
		Finalizers: finalizers, held: len(o.GetFinalizers()) > 0,
	}
}

// Path is "namespace/name", or the name of an instance that has no namespace.
func (i Instance) Path() string { return path.Join(i.Namespace, i.Name) }

// String names the instance and its finalizers.
func (i Instance) String() string {
	return fmt.Sprintf("%s %s: %s", i.Kind, i.Path(), strings.Join(i.Finalizers, ", "))
}

// InstanceResource prefers the storage version, which needs no conversion webhook. Its version is "" if none is served.
func InstanceResource(crd *CRD) schema.GroupVersionResource {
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
	var instances []Instance
	err := c.eachInstance(ctx, crd, func(i Instance) error {
		instances = append(instances, i)
		return nil
	})
	return instances, err
}

func (c *Clients) eachInstance(ctx context.Context, crd *CRD, visit func(Instance) error) error {
	resource := InstanceResource(crd)
	if resource.Version == "" {
		return nil
	}
	_, err := Each(ctx, c.Metadata.Resource(resource).List, "", func(o *metav1.PartialObjectMetadata) error {
		return visit(InstanceOf(crd.Spec.Names.Kind, o))
	})
	if IgnoreNotFound(err) != nil {
		return fmt.Errorf("listing %s: %w", crd.Name, err)
	}
	return nil
}

// firstInstances returns one page of a CRD's instances, and how many it has in all.
func (c *Clients) firstInstances(ctx context.Context, crd *CRD) (first []Instance, total int, err error) {
	resource := InstanceResource(crd)
	if resource.Version == "" {
		return nil, 0, nil
	}
	page, err := c.Metadata.Resource(resource).List(ctx, metav1.ListOptions{Limit: Parallel})
	if err != nil {
		return nil, 0, IgnoreNotFound(fmt.Errorf("listing %s: %w", crd.Name, err))
	}
	for i := range page.Items {
		first = append(first, InstanceOf(crd.Spec.Names.Kind, &page.Items[i]))
	}
	if page.RemainingItemCount != nil {
		total = int(*page.RemainingItemCount)
	}
	return first, total + len(first), nil
}
