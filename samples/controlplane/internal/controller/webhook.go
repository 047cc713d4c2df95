package controller

import (
	"context"
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/operatorhost/operatorhost/samples/controlplane/internal/manifest"
)

const finalizer = "cpln.io/sync-protection"

// Protect is the webhook that stamps the finalizer, on just those objects that a controller will release.
func Protect(kinds []string, operatorNamespace string) admission.HandlerFunc {
	return func(_ context.Context, request admission.Request) admission.Response {
		o := &unstructured.Unstructured{}
		if err := o.UnmarshalJSON(request.Object.Raw); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		switch {
		case !isManaged(o, operatorNamespace):
			controllerutil.RemoveFinalizer(o, finalizer)
		case o.GetDeletionTimestamp() == nil && slices.Contains(kinds, manifest.Ref(o).Kind):
			controllerutil.AddFinalizer(o, finalizer)
		}
		stamped, err := o.MarshalJSON()
		if err != nil {
			return admission.Errored(http.StatusInternalServerError, err)
		}
		return admission.PatchResponseFromRaw(request.Object.Raw, stamped)
	}
}
