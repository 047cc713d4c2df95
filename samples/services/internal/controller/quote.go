// Package controller reconciles Quotes.
package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	servicesv1 "github.com/operatorhost/operatorhost/samples/services/api/v1"
)

// refresh is how often the API is asked again, since it cannot be watched.
const refresh = 30 * time.Second

// +kubebuilder:rbac:groups=services.operatorhost.dev,resources=quotes,verbs=get;list;watch
// +kubebuilder:rbac:groups=services.operatorhost.dev,resources=quotes/status,verbs=patch
// +kubebuilder:rbac:groups=services.operatorhost.dev,resources=quotes/finalizers,verbs=update
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch;create;update
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// Quote keeps the API's saying for each Quote in a ConfigMap.
type Quote struct {
	client.Client
	API    API
	Events events.EventRecorder
}

// Register has the manager reconcile a Quote whenever its spec or its ConfigMap changes.
func (r *Quote) Register(manager ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(manager).
		For(&servicesv1.Quote{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Owns(&corev1.ConfigMap{}).
		Complete(r)
}

// Reconcile brings one Quote's ConfigMap and status up to date, as one trace.
func (r *Quote) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	ctx, span := otel.Tracer("quotes").Start(ctx, "Reconcile Quote")
	defer span.End()
	span.SetAttributes(attribute.String("k8s.namespace.name", req.Namespace), attribute.String("quote.name", req.Name))

	var quote servicesv1.Quote
	if err := r.Get(ctx, req.NamespacedName, &quote); err != nil || !quote.DeletionTimestamp.IsZero() {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	text, err := r.API.fetch(ctx, quote.Spec.Topic)
	if err == nil {
		err = r.store(ctx, &quote, text)
	}
	if apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) {
		// The cache has yet to see the ConfigMap as it is now.
		return ctrl.Result{RequeueAfter: time.Second}, nil
	}
	if err = errors.Join(err, r.report(ctx, &quote, text, err)); err != nil {
		span.SetStatus(codes.Error, err.Error())
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: refresh}, nil
}

func (r *Quote) store(ctx context.Context, quote *servicesv1.Quote, text string) error {
	ctx, span := otel.Tracer("quotes").Start(ctx, "Store ConfigMap")
	defer span.End()
	child := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: quote.Namespace, Name: quote.Name}}
	result, err := controllerutil.CreateOrUpdate(ctx, r.Client, child, func() error {
		if child.UID != "" && !metav1.IsControlledBy(child, quote) {
			return fmt.Errorf("the ConfigMap %s belongs to someone else", child.Name)
		}
		child.Data = map[string]string{"text": text}
		return controllerutil.SetControllerReference(quote, child, r.Scheme())
	})
	if err == nil && result != controllerutil.OperationResultNone {
		ctrl.LoggerFrom(ctx).Info("Stored the quote", "topic", quote.Spec.Topic)
		r.Events.Eventf(quote, child, corev1.EventTypeNormal, "Fetched", "Fetch", "Stored a quote on %s", quote.Spec.Topic)
	}
	return err
}

// report records the outcome in the status.
func (r *Quote) report(ctx context.Context, quote *servicesv1.Quote, text string, failure error) error {
	ready := metav1.Condition{
		Type:               servicesv1.ConditionReady,
		Status:             metav1.ConditionTrue,
		Reason:             "Fetched",
		Message:            "The ConfigMap holds the API's answer.",
		ObservedGeneration: quote.Generation,
	}
	if failure != nil {
		ready.Status, ready.Reason, ready.Message = metav1.ConditionFalse, "FetchFailed", failure.Error()
		r.Events.Eventf(quote, nil, corev1.EventTypeWarning, "FetchFailed", "Fetch", "%v", failure)
		text = quote.Status.Text
	}
	before := client.MergeFrom(quote.DeepCopy())
	if !meta.SetStatusCondition(&quote.Status.Conditions, ready) && quote.Status.Text == text {
		return nil
	}
	quote.Status.Text = text
	return client.IgnoreNotFound(r.Status().Patch(ctx, quote, before))
}
