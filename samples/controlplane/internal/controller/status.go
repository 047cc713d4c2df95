package controller

import (
	"context"
	"maps"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operatorhost/operatorhost/samples/controlplane/internal/manifest"
)

// statusHolder returns the object itself or, as a Secret has no status, its companion.
func (s *Sync) statusHolder(ctx context.Context, o *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if !manifest.IsSecret(o) {
		return o, nil
	}
	companion := owned(o, "secret", o.GetName())
	return companion, s.apply(ctx, companion)
}

func lastSynced(holder *unstructured.Unstructured) string {
	digest, _, _ := unstructured.NestedString(holder.Object, "status", "operator", "syncedDigest")
	return digest
}

// report merges the platform's status with the operator's.
func (s *Sync) report(ctx context.Context, holder *unstructured.Unstructured, result outcome) error {
	if result.resource == nil && result.err == nil {
		return nil
	}
	before := holder.DeepCopy()
	known, _ := holder.Object["status"].(map[string]any)
	if result.resource != nil {
		known, _ = result.resource["status"].(map[string]any)
	}
	status, operator, message := map[string]any{}, map[string]any{"syncedDigest": result.synced}, "In sync"
	maps.Copy(status, known)
	if result.err != nil {
		message = result.err.Error()
		operator["validationError"] = message
	}
	status["phase"], status["operator"] = phase(result), operator
	holder.Object["status"] = status
	if !reflect.DeepEqual(before, holder) {
		// With no lock, so that an edit in between cannot lose the record of what was synced.
		if err := s.Client.Status().Patch(ctx, holder, client.MergeFrom(before)); err != nil {
			return err
		}
	}
	if s.Kind != "secret" {
		return nil
	}
	before = holder.DeepCopy()
	holder.SetAnnotations(map[string]string{"cpln.io/sync-health-status": phase(result), "cpln.io/sync-health-message": message})
	if reflect.DeepEqual(before, holder) {
		return nil
	}
	return s.Client.Patch(ctx, holder, client.MergeFrom(before))
}

func phase(result outcome) string {
	suspended, _, _ := unstructured.NestedBool(result.resource, "spec", "defaultOptions", "suspend")
	ready, reported, _ := unstructured.NestedBool(result.resource, "status", "ready")
	switch {
	case result.err != nil:
		return "Unhealthy"
	case suspended:
		return "Suspended"
	case reported && !ready:
		return "Pending"
	}
	return "Ready"
}

// owned returns a custom resource that is garbage-collected with its owner.
func owned(owner *unstructured.Unstructured, kind, name string) *unstructured.Unstructured {
	o := manifest.Custom(kind)
	o.SetNamespace(owner.GetNamespace())
	o.SetName(name)
	o.SetLabels(map[string]string{ownerLabel: string(owner.GetUID())})
	o.SetOwnerReferences([]metav1.OwnerReference{{
		APIVersion: owner.GetAPIVersion(), Kind: owner.GetKind(), Name: owner.GetName(), UID: owner.GetUID(), Controller: new(true),
	}})
	return o
}

func (s *Sync) apply(ctx context.Context, o *unstructured.Unstructured) error {
	return s.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(o), client.FieldOwner(manifest.Operator), client.ForceOwnership)
}
