// Package baseline remembers what a throw-away cluster held before the seeds, and brings the cluster back to that.
// That takes a fraction of the time that a new cluster would, and gives every case the same names.
package baseline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"

	"github.com/operatorhost/operatorhost/internal/kube"
)

const restoreTimeout = 2 * time.Minute

// ScratchPrefix starts the name of a namespace that is used once, so that Restore need not wait for its end.
const ScratchPrefix = "apphost-verify-"

var (
	namespaces = schema.GroupResource{Resource: "namespaces"}
	crds       = schema.GroupResource{Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions"}
)

// Key names an object.
type Key struct {
	schema.GroupResource
	Namespace, Name string
}

// Baseline is the objects of one cluster at one time.
type Baseline struct {
	clients *kube.Clients
	// resources has each in a version that needs no conversion webhook.
	resources map[schema.GroupResource]schema.GroupVersionResource
	objects   map[Key]*unstructured.Unstructured
	uids      map[types.UID]bool
}

// Take reads every object.
func Take(ctx context.Context, clients *kube.Clients) (*Baseline, error) {
	b := &Baseline{clients: clients, objects: map[Key]*unstructured.Unstructured{}, uids: map[types.UID]bool{}}
	if err := b.Refresh(ctx); err != nil {
		return nil, err
	}
	for name, resource := range b.resources {
		_, err := kube.Each(ctx, clients.Dynamic.Resource(resource).List, "", func(o *unstructured.Unstructured) error {
			b.objects[Key{name, o.GetNamespace(), o.GetName()}], b.uids[o.GetUID()] = o, true
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", name, err)
		}
	}
	return b, nil
}

// Refresh learns of the kinds and versions that have come since.
func (b *Baseline) Refresh(ctx context.Context) error {
	return kube.Until(ctx, kube.StallTimeout, b.discover)
}

func (b *Baseline) discover(ctx context.Context) error {
	// An aggregated API has no pod to answer for it, and so holds no objects.
	lists, err := b.clients.Typed.Discovery().ServerPreferredResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return err
	}
	found, err := discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, lists))
	if err != nil {
		return err
	}
	defined, err := b.clients.CRDs.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	b.resources = map[schema.GroupResource]schema.GroupVersionResource{}
	for resource := range found {
		// The first shows the core group's Events again, and the API server keeps the second in step with the Services and CRDs.
		if resource.Group != "events.k8s.io" && resource.Resource != "ipaddresses" && resource.Resource != "apiservices" {
			b.resources[resource.GroupResource()] = resource
		}
	}
	for _, crd := range defined.Items {
		if stored := kube.InstanceResource(&crd); stored.Version != "" {
			b.resources[stored.GroupResource()] = stored
		}
	}
	return nil
}

// Has reports whether the object was there.
func (b *Baseline) Has(key Key) bool { return b.objects[key] != nil }

// HasUID is Has for a UID.
func (b *Baseline) HasUID(uid types.UID) bool { return b.uids[uid] }

// Stored returns a resource in the version in which the cluster stores it.
func (b *Baseline) Stored(resource schema.GroupVersionResource) schema.GroupVersionResource {
	if stored, known := b.resources[resource.GroupResource()]; known {
		return stored
	}
	return resource
}

// InUse reports whether a namespace held more than what Kubernetes puts into each.
func (b *Baseline) InUse(namespace string) bool {
	for key := range b.objects {
		if key.Namespace == namespace && !automatic(key) {
			return true
		}
	}
	return false
}

func automatic(key Key) bool { return key.Resource == "serviceaccounts" && key.Name == "default" }

// Restore deletes every object that has come since, and skips its finalizers. It puts back those of the changed ones that were there,
// and any namespace that has gone. No operator may be running.
func (b *Baseline) Restore(ctx context.Context, changed []Key) error {
	if slices.ContainsFunc(changed, func(key Key) bool { return key.GroupResource == crds }) {
		if err := b.Refresh(ctx); err != nil {
			return err
		}
	}
	var suspects []schema.GroupResource
	for name := range b.resources {
		suspects = append(suspects, name)
	}
	// The workload controllers may add a pod for an owner that has just gone, so the last look must find nothing.
	err := kube.Until(ctx, restoreTimeout, func(ctx context.Context) error {
		found, err := b.sweep(ctx, suspects)
		if err != nil || len(found) == 0 {
			return err
		}
		suspects = []schema.GroupResource{{Resource: "pods"}}
		for _, key := range found {
			if !slices.Contains(suspects, key.GroupResource) {
				suspects = append(suspects, key.GroupResource)
			}
		}
		return kube.NotYet("%s %s is still there", found[0].GroupResource, found[0].Name)
	})
	if err != nil {
		return err
	}
	for key, o := range b.objects {
		if key.GroupResource == namespaces {
			if _, err := b.clients.EnsureNamespace(ctx, key.Name, o.GetLabels()); err != nil {
				return err
			}
		}
	}
	for _, key := range changed {
		// The run itself writes the addresses of webhooks.
		if b.Has(key) && key.GroupResource != crds && key.Group != "admissionregistration.k8s.io" {
			if err := kube.Until(ctx, restoreTimeout, func(ctx context.Context) error { return b.putBack(ctx, key) }); err != nil {
				return fmt.Errorf("putting back %s %s: %w", key.GroupResource, key.Name, err)
			}
		}
	}
	return nil
}

// sweep deletes the objects that do not belong to the baseline, and returns them.
func (b *Baseline) sweep(ctx context.Context, resources []schema.GroupResource) (found []Key, err error) {
	var mu sync.Mutex
	var group errgroup.Group
	for _, name := range resources {
		group.Go(func() error {
			list, err := b.clients.Metadata.Resource(b.resources[name]).List(ctx, metav1.ListOptions{})
			if err != nil {
				return kube.IgnoreNotFound(err)
			}
			for _, o := range list.Items {
				key := Key{name, o.Namespace, o.Name}
				if b.keeps(key, &o) {
					continue
				}
				mu.Lock()
				found = append(found, key)
				mu.Unlock()
				if err := b.remove(ctx, key, &o); err != nil {
					return kube.NotYet("deleting %s %s: %w", name, o.Name, err)
				}
			}
			return nil
		})
	}
	err = group.Wait()
	return found, err
}

func (b *Baseline) keeps(key Key, o *metav1.PartialObjectMetadata) bool {
	if o.DeletionTimestamp != nil {
		return key.GroupResource == namespaces && strings.HasPrefix(key.Name, ScratchPrefix)
	}
	// Kubernetes would replace the pods of a prerequisite.
	owner := metav1.GetControllerOf(o)
	return b.Has(key) || automatic(key) || owner != nil && b.uids[owner.UID] && !isCustom(owner)
}

func isCustom(owner *metav1.OwnerReference) bool {
	return !slices.Contains([]string{"apps/v1", "batch/v1", "v1"}, owner.APIVersion) || owner.Kind == "Namespace" || owner.Kind == "Node"
}

// remove leaves the end of a namespace to its controller, which might otherwise go on to empty the next one of that name.
func (b *Baseline) remove(ctx context.Context, key Key, o *metav1.PartialObjectMetadata) error {
	client := b.clients.Metadata.Resource(b.resources[key.GroupResource]).Namespace(key.Namespace)
	var errs []error
	if len(o.Finalizers) > 0 && key.GroupResource != crds {
		_, err := client.Patch(ctx, key.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
		errs = append(errs, kube.IgnoreNotFound(err))
	}
	if o.DeletionTimestamp == nil {
		options := metav1.DeleteOptions{GracePeriodSeconds: new(int64), PropagationPolicy: new(metav1.DeletePropagationBackground)}
		errs = append(errs, kube.IgnoreNotFound(client.Delete(ctx, key.Name, options)))
	}
	return errors.Join(errs...)
}

func (b *Baseline) putBack(ctx context.Context, key Key) error {
	client := b.clients.Dynamic.Resource(b.resources[key.GroupResource]).Namespace(key.Namespace)
	wanted := b.objects[key].DeepCopy()
	current, err := client.Get(ctx, key.Name, metav1.GetOptions{})
	switch {
	case kube.IgnoreNotFound(err) != nil:
		return err
	case err != nil:
		wanted.SetResourceVersion("")
		current, err = client.Create(ctx, wanted, metav1.CreateOptions{})
	case current.GetResourceVersion() != wanted.GetResourceVersion():
		wanted.SetUID(current.GetUID())
		wanted.SetResourceVersion(current.GetResourceVersion())
		current, err = client.Update(ctx, wanted, metav1.UpdateOptions{})
	}
	// The status of a workload is its controller's.
	if err == nil && key.Group != "apps" && !equality.Semantic.DeepEqual(current.Object["status"], wanted.Object["status"]) {
		current.Object["status"] = wanted.Object["status"]
		_, err = client.UpdateStatus(ctx, current, metav1.UpdateOptions{})
	}
	if kube.IsRace(err) {
		return kube.NotYet("%w", err)
	}
	return err
}
