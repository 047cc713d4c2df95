package controller

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	api "github.com/operatorhost/operatorhost/samples/omni/api/v1alpha1"
)

const finalizer = prefix + "cleanup"

type object interface {
	client.Object
	Common() *api.Status
}

// waiting is an error that a retry cannot mend, only an edit of something that is watched.
type waiting struct{ error }

// loop is what every kind's controller shares: the finalizer, the Ready condition, writing the status, and retries.
type loop[T object] struct {
	kind T
	list client.ObjectList
	// sync returns when to come back, or why the object is not ready.
	sync func(context.Context, T) (time.Duration, error)
	// finalize is nil for a kind that leaves nothing behind.
	finalize func(context.Context, T) error
	// uses names the objects of the watched kinds whose changes matter. A namesake only costs a reconcile.
	uses    func(T) []string
	watches []client.Object
	// children are the kinds that name this one.
	children []child

	client client.Client
}

func (l loop[T]) register(manager ctrl.Manager, c client.Client) error {
	l.client = c
	b := ctrl.NewControllerManagedBy(manager).
		For(l.kind, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: 4,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](250*time.Millisecond, time.Minute),
		})
	for _, kind := range l.watches {
		b = b.WatchesMetadata(kind, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, o client.Object) []ctrl.Request {
			return l.users(ctx, manager.GetCache(), o)
		}))
	}
	for _, kind := range l.children {
		b = b.Watches(kind, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []ctrl.Request {
			return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: o.GetNamespace(), Name: o.(child).Cluster()}}}
		}), builder.WithPredicates(predicate.GenerationChangedPredicate{}))
	}
	return b.Complete(l)
}

func (l loop[T]) users(ctx context.Context, cache client.Reader, used client.Object) (requests []ctrl.Request) {
	list := l.list.DeepCopyObject().(client.ObjectList)
	err := errors.Join(cache.List(ctx, list, client.InNamespace(used.GetNamespace())), meta.EachListItem(list, func(item runtime.Object) error {
		if o := item.(T); slices.Contains(l.uses(o), used.GetName()) {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(o)})
		}
		return nil
	}))
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Listing the users of an object", "name", used.GetName())
	}
	return requests
}

func (l loop[T]) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	o := l.kind.DeepCopyObject().(T)
	if err := l.client.Get(ctx, request.NamespacedName, o); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	deleting := !o.GetDeletionTimestamp().IsZero()
	if deleting && (l.finalize == nil || !controllerutil.ContainsFinalizer(o, finalizer)) {
		return ctrl.Result{}, nil
	}
	if l.finalize != nil {
		if err := l.edit(ctx, o, controllerutil.AddFinalizer); err != nil {
			return ctrl.Result{}, err
		}
	}

	before := o.DeepCopyObject().(T)
	var again time.Duration
	var err error
	if !deleting {
		again, err = l.sync(ctx, o)
	} else if err = l.finalize(ctx, o); err == nil || l.abandons(ctx, o, err) {
		return ctrl.Result{}, client.IgnoreNotFound(l.edit(ctx, o, controllerutil.RemoveFinalizer))
	}
	o.Common().ObservedGeneration = o.GetGeneration()
	if errors.As(report(o, api.Ready, err), &waiting{}) {
		err = nil
	}
	if !equality.Semantic.DeepEqual(before, o) {
		err = errors.Join(err, client.IgnoreNotFound(l.client.Status().Patch(ctx, o, client.MergeFrom(before))))
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: again}, nil
}

// abandons reports whether a clean-up waits for something that has gone with its namespace, and so can never come back.
func (l loop[T]) abandons(ctx context.Context, o T, failure error) bool {
	if !errors.As(failure, &waiting{}) || errors.Is(failure, errSuspended) {
		return false
	}
	// A dry run tells that with no right to read namespaces.
	probe := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: o.GetNamespace(), GenerateName: "probe-"}}
	if !apierrors.HasStatusCause(l.client.Create(ctx, probe, client.DryRunAll), corev1.NamespaceTerminatingCause) {
		return false
	}
	ctrl.LoggerFrom(ctx).Error(failure, "Orphaning what it made elsewhere, as its namespace is being deleted")
	return true
}

func (l loop[T]) edit(ctx context.Context, o T, change func(client.Object, string) bool) error {
	patch := client.MergeFromWithOptions(o.DeepCopyObject().(T), client.MergeFromWithOptimisticLock{})
	if !change(o, finalizer) {
		return nil
	}
	return l.client.Patch(ctx, o, patch)
}

// report sets a condition from the outcome of a step, and passes its error on.
func report(o object, condition string, err error) error {
	switch {
	case err == nil:
		setCondition(o, condition, metav1.ConditionTrue, condition, "")
	case errors.As(err, &waiting{}):
		setCondition(o, condition, metav1.ConditionFalse, "Waiting", err.Error())
	default:
		setCondition(o, condition, metav1.ConditionFalse, "Failed", err.Error())
	}
	return err
}

func setCondition(o object, condition string, status metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(&o.Common().Conditions, metav1.Condition{
		Type: condition, Status: status, Reason: reason, Message: message, ObservedGeneration: o.GetGeneration(),
	})
}
