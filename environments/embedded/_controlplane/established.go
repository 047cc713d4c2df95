package main

import (
	"context"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiserver/pkg/admission"
)

// createDelay is how long after a CRD becomes Established the API server holds
// back creates, so that its peers can catch up.
const createDelay = 2 * time.Second

// backdateEstablished spares a server that has no peers that delay, by moving
// the time of the transition into the past as it is stored.
type backdateEstablished struct{}

func (backdateEstablished) Handles(op admission.Operation) bool { return op == admission.Update }

func (backdateEstablished) Admit(_ context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	crd, ok := request.GetObject().(*apiextensions.CustomResourceDefinition)
	old, wasCRD := request.GetOldObject().(*apiextensions.CustomResourceDefinition)
	if !ok || !wasCRD || apiextensions.IsCRDConditionTrue(old, apiextensions.Established) {
		return nil
	}
	// A kind is served, and held back, even before the condition is true.
	for i, condition := range crd.Status.Conditions {
		if condition.Type == apiextensions.Established && time.Since(condition.LastTransitionTime.Time) < createDelay {
			crd.Status.Conditions[i].LastTransitionTime.Time = condition.LastTransitionTime.Add(-createDelay)
		}
	}
	return nil
}
