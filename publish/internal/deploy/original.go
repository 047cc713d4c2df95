package deploy

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

// staleAnnotations would have another tool write to an object that is now the release's.
var staleAnnotations = []string{
	corev1.LastAppliedConfigAnnotation, "cert-manager.io/inject-ca-from", "cert-manager.io/inject-ca-from-secret",
}

// lastManifest is that of the i-th object, which exists. It is nil if the release did not make the object as it is now.
func (c *change) lastManifest(i int) *manifest.Object {
	if !c.id.Owns(c.live[i]) {
		return nil
	}
	return counterpart(c.previous, c.objects[i])
}

// original returns the manifest from which Helm is to take the i-th object to have been made. Helm removes the fields that only
// that manifest has. For an object of another installation there is none, so one is made up of the fields that must not outlast it.
func (c *change) original(i int) *manifest.Object {
	o, live := c.objects[i], c.live[i].DeepCopy()
	if previous := c.lastManifest(i); previous != nil {
		return previous
	}
	original := o.Clone()
	annotations := map[string]string{}
	for key, value := range live.GetAnnotations() {
		if slices.Contains(staleAnnotations, key) {
			annotations[key] = value
		}
	}
	original.SetAnnotations(annotations)
	take := func(path ...string) {
		if value, found, _ := unstructured.NestedFieldNoCopy(live.Object, path...); found {
			_ = unstructured.SetNestedField(original.Object, value, path...)
		}
	}
	switch {
	case o.Is(manifest.Workloads...):
		take("spec")
	case o.Is(manifest.Service):
		take("spec", "ports")
		take("spec", "selector")
	case o.Is(manifest.MutatingWebhooks, manifest.ValidatingWebhooks):
		// Where the chart sets no CA, whoever injected this one goes on doing so.
		for _, address := range manifest.Maps(live.Object, "webhooks", "*", "clientConfig") {
			delete(address, "caBundle")
		}
		take("webhooks")
	case o.Is(manifest.CRD):
		for _, address := range manifest.Maps(live.Object, "spec", "conversion", "webhook", "clientConfig") {
			delete(address, "caBundle")
		}
		take("spec", "conversion")
	}
	return original
}
