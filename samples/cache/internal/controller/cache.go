// Package controller reconciles Caches.
package controller

import (
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1 "github.com/operatorhost/operatorhost/samples/cache/api/v1"
)

// +kubebuilder:rbac:groups=cache.operatorhost.dev,resources=caches,verbs=get;list;watch
// +kubebuilder:rbac:groups=cache.operatorhost.dev,resources=caches/status,verbs=patch
// +kubebuilder:rbac:groups=apps,resources=statefulsets,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups="",resources=services,verbs=create;patch

// Cache keeps each Cache's servers running, with its settings.
type Cache struct {
	client.Client
	Image string
}

// Register has the manager reconcile a Cache whenever it or its StatefulSet changes, as when a pod is replaced.
func (r *Cache) Register(manager ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(manager).For(&cachev1.Cache{}).Owns(&appsv1.StatefulSet{}).Complete(r)
}

// Reconcile applies a Cache's objects, and configures the servers that are up.
func (r *Cache) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var cache cachev1.Cache
	if err := r.Get(ctx, req.NamespacedName, &cache); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	owner := client.FieldOwner("cache-operator")
	if err := errors.Join(r.Apply(ctx, service(&cache), owner), r.Apply(ctx, statefulSet(&cache, r.Image), owner)); err != nil {
		return ctrl.Result{}, err
	}
	before := client.MergeFrom(cache.DeepCopy())
	ready := metav1.Condition{
		Type: cachev1.ConditionReady, Status: metav1.ConditionTrue, Reason: "Configured", ObservedGeneration: cache.Generation,
		Message: "Every server has the settings.",
	}
	// A server forgets its settings when it restarts.
	result := ctrl.Result{RequeueAfter: time.Minute}
	if version, err := configure(ctx, &cache); err != nil {
		ready.Status, ready.Reason, ready.Message = metav1.ConditionFalse, "Unreachable", err.Error()
		result.RequeueAfter = time.Second
	} else {
		cache.Status.Version = version
	}
	meta.SetStatusCondition(&cache.Status.Conditions, ready)
	return result, client.IgnoreNotFound(r.Status().Patch(ctx, &cache, before))
}
