// Package controller keeps objects of any kind in step with the platform.
package controller

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/operatorhost/operatorhost/samples/controlplane/internal/manifest"
	"github.com/operatorhost/operatorhost/samples/controlplane/internal/platform"
)

const minBackoff, maxBackoff = 250 * time.Millisecond, 30 * time.Second

// Sync is the controller for one kind.
type Sync struct {
	Client   client.Client
	Platform platform.Client
	Kind     string
	Interval time.Duration
	// Namespace is the operator's own. The Secrets there are its configuration.
	Namespace string

	streams streams
}

// Register adds the controller to a manager.
func (s *Sync) Register(manager ctrl.Manager) error {
	// Writing a status must not cut a back-off short. A Secret has neither a status nor a generation.
	edited := predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{})
	if s.Kind == "secret" {
		edited = predicate.NewPredicateFuncs(func(o client.Object) bool { return o.GetNamespace() != s.Namespace })
	}
	return ctrl.NewControllerManagedBy(manager).Named(s.Kind).
		For(manifest.New(s.Kind), builder.WithPredicates(edited)).
		WatchesRawSource(&s.streams).
		WithOptions(controller.Options{RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](minBackoff, maxBackoff)}).
		Complete(s)
}

// Reconcile runs one cycle for one object.
func (s *Sync) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	// Unstructured reads bypass the cache. A stale object would look like a local edit.
	o := manifest.New(s.Kind)
	err := s.Client.Get(ctx, request.NamespacedName, o)
	if err != nil || !isManaged(o, s.Namespace) {
		s.streams.stop(request)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if o.GetDeletionTimestamp() != nil {
		s.streams.stop(request)
		if err = s.finalize(ctx, o); err == nil {
			return ctrl.Result{}, nil
		}
	}
	holder, holderErr := s.statusHolder(ctx, o)
	if holderErr != nil {
		return ctrl.Result{}, errors.Join(err, holderErr)
	}
	result := outcome{synced: lastSynced(holder), err: err}
	if err == nil {
		result = s.sync(ctx, o, result.synced)
	}
	if result.deleted {
		return ctrl.Result{}, nil
	}
	if err := s.report(ctx, holder, result); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	// A delete that is blocked is tried each cycle, and any other failure with back-off.
	if result.err != nil && !errors.Is(result.err, platform.ErrConflict) {
		return ctrl.Result{}, result.err
	}
	return ctrl.Result{RequeueAfter: s.Interval}, nil
}

// outcome is what one cycle found.
type outcome struct {
	// synced is the digest of the object when both sides last agreed.
	synced   string
	resource platform.Resource
	deleted  bool
	err      error
}

// sync pushes an object that was edited since both sides last agreed, and otherwise pulls.
func (s *Sync) sync(ctx context.Context, o *unstructured.Unstructured, synced string) outcome {
	result, ref := outcome{synced: synced}, manifest.Ref(o)
	wanted, current, err := describe(o)
	switch {
	case err != nil:
	case current != synced:
		if result.resource, err = s.Platform.Put(ctx, ref, wanted); err == nil {
			result.synced = current
		}
	default:
		result.resource, err = s.Platform.Get(ctx, ref)
		if errors.Is(err, platform.ErrNotFound) {
			// The precondition spares an object that was edited just now.
			err = s.Client.Delete(ctx, o, client.Preconditions{ResourceVersion: new(o.GetResourceVersion())})
			result.deleted = err == nil
		} else if err == nil {
			if err = s.pull(ctx, o, result.resource); err == nil {
				_, result.synced, err = describe(o)
			}
		}
	}
	if err == nil && !result.deleted {
		err = s.syncChildren(ctx, o)
	}
	// A conflict means a newer edit, which has a cycle of its own coming.
	if !apierrors.IsConflict(err) {
		result.err = err
	}
	return result
}

func (s *Sync) pull(ctx context.Context, o *unstructured.Unstructured, resource platform.Resource) error {
	before := o.DeepCopy()
	if err := manifest.FromPlatform(o, resource); err != nil || reflect.DeepEqual(before, o) {
		return err
	}
	return s.Client.Update(ctx, o)
}

func (s *Sync) finalize(ctx context.Context, o *unstructured.Unstructured) error {
	if !controllerutil.ContainsFinalizer(o, finalizer) {
		return nil
	}
	if ref := manifest.Ref(o); ref.Validate() == nil && o.GetAnnotations()[manifest.ResourcePolicy] != "keep" {
		if err := s.Platform.Delete(ctx, ref); err != nil && !errors.Is(err, platform.ErrNotFound) {
			return err
		}
	}
	controllerutil.RemoveFinalizer(o, finalizer)
	return client.IgnoreNotFound(s.Client.Update(ctx, o))
}

// describe returns what an object asks for, and its digest. Unlike the generation, that covers annotations and Secrets.
func describe(o *unstructured.Unstructured) (platform.Resource, string, error) {
	ref := manifest.Ref(o)
	resource, err := manifest.ToPlatform(o)
	if err := errors.Join(ref.Validate(), err); err != nil {
		return nil, "", err
	}
	text, err := json.Marshal([]any{o.GetUID(), ref, resource})
	return resource, fmt.Sprintf("%x", sha256.Sum256(text)), err
}

func isManaged(o *unstructured.Unstructured, operatorNamespace string) bool {
	return !manifest.IsSecret(o) || o.GetLabels()[manifest.ManagedBy] == manifest.Operator && o.GetNamespace() != operatorNamespace
}
