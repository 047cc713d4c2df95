// Package webhook refuses invalid objects before they are stored.
package webhook

import (
	"context"
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	api "github.com/operatorhost/operatorhost/samples/omni/api/v1alpha1"
)

// +kubebuilder:webhook:path=/validate-omni-operatorhost-dev-v1alpha1-omnicluster,mutating=false,failurePolicy=fail,sideEffects=None,groups=omni.operatorhost.dev,resources=omniclusters,verbs=create;update,versions=v1alpha1,name=omnicluster.omni.operatorhost.dev,admissionReviewVersions=v1
// +kubebuilder:webhook:path=/validate-omni-operatorhost-dev-v1alpha1-omnicontrolplane,mutating=false,failurePolicy=fail,sideEffects=None,groups=omni.operatorhost.dev,resources=omnicontrolplanes,verbs=create;update,versions=v1alpha1,name=omnicontrolplane.omni.operatorhost.dev,admissionReviewVersions=v1
// +kubebuilder:webhook:path=/validate-omni-operatorhost-dev-v1alpha1-omniworkers,mutating=false,failurePolicy=fail,sideEffects=None,groups=omni.operatorhost.dev,resources=omniworkers,verbs=create;update,versions=v1alpha1,name=omniworkers.omni.operatorhost.dev,admissionReviewVersions=v1
// +kubebuilder:webhook:path=/validate-omni-operatorhost-dev-v1alpha1-omnimachine,mutating=false,failurePolicy=fail,sideEffects=None,groups=omni.operatorhost.dev,resources=omnimachines,verbs=create;update,versions=v1alpha1,name=omnimachine.omni.operatorhost.dev,admissionReviewVersions=v1
// +kubebuilder:webhook:path=/validate-omni-operatorhost-dev-v1alpha1-omnikubeconfigexport,mutating=false,failurePolicy=fail,sideEffects=None,groups=omni.operatorhost.dev,resources=omnikubeconfigexports,verbs=create;update,versions=v1alpha1,name=omnikubeconfigexport.omni.operatorhost.dev,admissionReviewVersions=v1

// Register serves a webhook for each kind that has rules beyond its schema.
func Register(manager ctrl.Manager) error {
	return errors.Join(
		register(manager, &api.OmniCluster{}),
		register(manager, &api.OmniControlPlane{}),
		register(manager, &api.OmniWorkers{}),
		register(manager, &api.OmniMachine{}),
		register(manager, &api.OmniKubeconfigExport{}),
	)
}

type object interface {
	client.Object
	Validate() error
}

func register[T object](manager ctrl.Manager, kind T) error {
	return ctrl.NewWebhookManagedBy(manager, kind).WithValidator(validator[T]{}).Complete()
}

type validator[T object] struct{}

func (validator[T]) ValidateCreate(_ context.Context, o T) (admission.Warnings, error) {
	return nil, o.Validate()
}

func (validator[T]) ValidateUpdate(_ context.Context, old, o T) (admission.Warnings, error) {
	if old.GetGeneration() == o.GetGeneration() {
		return nil, nil // An invalid object that is already stored must be able to lose its finalizer.
	}
	if was, ok := any(old).(*api.OmniCluster); ok && was.RemoteName() != any(o).(*api.OmniCluster).RemoteName() {
		return nil, errors.New("spec.clusterName cannot change, as that would strand the remote cluster: create another OmniCluster")
	}
	return nil, o.Validate()
}

func (validator[T]) ValidateDelete(context.Context, T) (admission.Warnings, error) { return nil, nil }
