// Package controller reconciles Greetings.
package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	quickstartv1 "github.com/operatorhost/operatorhost/samples/quickstart/api/v1"
)

const finalizer = "quickstart.operatorhost.dev/farewell"

// +kubebuilder:rbac:groups=quickstart.operatorhost.dev,resources=greetings,verbs=get;list;watch;update
// +kubebuilder:rbac:groups=quickstart.operatorhost.dev,resources=greetings/status,verbs=patch
// +kubebuilder:rbac:groups=quickstart.operatorhost.dev,resources=greetings/finalizers,verbs=update
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch;create;update

// Greeting keeps each Greeting's message in a ConfigMap.
type Greeting struct {
	client.Client
}

// Register has the manager reconcile a Greeting whenever it or its ConfigMap changes.
func (r *Greeting) Register(manager ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(manager).
		For(&quickstartv1.Greeting{}).
		Owns(&corev1.ConfigMap{}).
		Complete(r)
}

// Reconcile brings one Greeting's ConfigMap and status up to date.
func (r *Greeting) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var greeting quickstartv1.Greeting
	if err := r.Get(ctx, req.NamespacedName, &greeting); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if !greeting.DeletionTimestamp.IsZero() {
		return ctrl.Result{}, r.finalize(ctx, &greeting)
	}
	if controllerutil.AddFinalizer(&greeting, finalizer) {
		// The update brings the Greeting back here.
		return ctrl.Result{}, ignoreStale(r.Update(ctx, &greeting))
	}
	err := r.publish(ctx, &greeting)
	if apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) {
		// The cache has yet to see the ConfigMap as it is now.
		return ctrl.Result{RequeueAfter: time.Second}, nil
	}
	return ctrl.Result{}, errors.Join(err, r.report(ctx, &greeting, err))
}

func (r *Greeting) publish(ctx context.Context, greeting *quickstartv1.Greeting) error {
	child := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: greeting.Namespace, Name: greeting.Name}}
	result, err := controllerutil.CreateOrUpdate(ctx, r.Client, child, func() error {
		if child.UID != "" && !metav1.IsControlledBy(child, greeting) {
			return fmt.Errorf("the ConfigMap %s belongs to someone else", child.Name)
		}
		child.Data = map[string]string{"message": greeting.Spec.Message}
		return controllerutil.SetControllerReference(greeting, child, r.Scheme())
	})
	if err == nil && result != controllerutil.OperationResultNone {
		ctrl.LoggerFrom(ctx).Info("Published the greeting", "message", greeting.Spec.Message)
	}
	return err
}

// report records the outcome of publish in the Ready condition.
func (r *Greeting) report(ctx context.Context, greeting *quickstartv1.Greeting, failure error) error {
	ready := metav1.Condition{
		Type:               quickstartv1.ConditionReady,
		Status:             metav1.ConditionTrue,
		Reason:             "Published",
		Message:            "The ConfigMap holds the message.",
		ObservedGeneration: greeting.Generation,
	}
	if failure != nil {
		ready.Status, ready.Reason, ready.Message = metav1.ConditionFalse, "PublishFailed", failure.Error()
	}
	before := client.MergeFrom(greeting.DeepCopy())
	if !meta.SetStatusCondition(&greeting.Status.Conditions, ready) {
		return nil
	}
	return client.IgnoreNotFound(r.Status().Patch(ctx, greeting, before))
}

// finalize is where an operator releases what it holds outside the cluster.
// The ConfigMap needs no help: it is collected with its owner.
func (r *Greeting) finalize(ctx context.Context, greeting *quickstartv1.Greeting) error {
	if !controllerutil.RemoveFinalizer(greeting, finalizer) {
		return nil
	}
	ctrl.LoggerFrom(ctx).Info("Saying goodbye")
	return ignoreStale(r.Update(ctx, greeting))
}

// ignoreStale drops the error from writing an old copy of a Greeting, since the newer one is on its way.
func ignoreStale(err error) error {
	if apierrors.IsConflict(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}
