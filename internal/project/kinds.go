package project

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

// sharedFields are those of a spec that mean the same in every kind of workload that has them.
var sharedFields = []string{"replicas", "selector", "template", "minReadySeconds", "revisionHistoryLimit"}

func emptyWorkload(kind string) any {
	switch kind {
	case manifest.StatefulSet.Kind:
		return &appsv1.StatefulSet{}
	case manifest.DaemonSet.Kind:
		return &appsv1.DaemonSet{}
	}
	return &appsv1.Deployment{}
}

// adoptWorkload makes an object of the manifests the operator's workload.
func (r *reader) adoptWorkload(p *Project, o *manifest.Object) error {
	typed := emptyWorkload(o.GetKind())
	err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(o.Object, typed, true)
	if runtime.IsStrictDecodingError(err) {
		r.warnf("%s: %s has fields that Kubernetes ignores, and they are left out: %v", o.Source, o, err)
	} else if err != nil {
		// Decoding from JSON names the field.
		if data, jsonErr := o.MarshalJSON(); jsonErr == nil {
			err = cmp.Or(json.Unmarshal(data, emptyWorkload(o.GetKind())), err)
		}
		return fmt.Errorf("%s: %s is not valid: %w", o.Source, o, err)
	}
	known, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		return fmt.Errorf("%s: %s: %w", o.Source, o, err)
	}
	delete(known, "status")
	p.WorkloadKind = o.GetKind()
	if p.Deployment, err = manifest.As[appsv1.Deployment](&manifest.Object{Unstructured: unstructured.Unstructured{Object: known}}); err != nil {
		return fmt.Errorf("%s: %s: %w", o.Source, o, err)
	}
	if !o.Is(manifest.Deployment) {
		// The manifest's own form of these has none of the empty fields that the Go type adds.
		knownSpec, _ := known["spec"].(map[string]any)
		p.kindFields, _, _ = unstructured.NestedMap(o.Object, "spec")
		maps.DeleteFunc(p.kindFields, func(key string, _ any) bool { return knownSpec[key] == nil || slices.Contains(sharedFields, key) })
	}
	return nil
}

// WorkloadObject returns the operator's workload as the kind that it is.
func (p *Project) WorkloadObject() (*manifest.Object, error) {
	o, err := manifest.From(p.Deployment, "its manifests")
	if err != nil {
		return nil, err
	}
	o.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind(p.WorkloadKind))
	if !o.Is(manifest.Deployment) {
		for _, spec := range manifest.Maps(o.Object, "spec") {
			maps.DeleteFunc(spec, func(key string, _ any) bool { return !slices.Contains(sharedFields, key) })
			maps.Copy(spec, runtime.DeepCopyJSON(p.kindFields))
		}
	}
	return o, nil
}

// Volumes returns all that the pod can mount. A StatefulSet's claim templates are among them, as claims.
func (p *Project) Volumes() []corev1.Volume {
	var claims []corev1.Volume
	for _, metadata := range manifest.Maps(p.kindFields, "volumeClaimTemplates", "*", "metadata") {
		name, _ := metadata["name"].(string)
		claim := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name + "-" + p.Deployment.Name + "-0"}
		claims = append(claims, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: claim}})
	}
	return append(claims, p.Deployment.Spec.Template.Spec.Volumes...)
}

// checkKind refuses the AppHost's settings that the workload's kind has no field for.
func (p *Project) checkKind() error {
	spec := p.Deployment.Spec
	switch {
	case p.WorkloadKind == manifest.Deployment.Kind:
	case p.WorkloadKind == manifest.DaemonSet.Kind && spec.Replicas != nil:
		return fmt.Errorf("it runs as the DaemonSet %s, which has one pod for each node: do not set its replicas", p.Deployment.Name)
	case spec.Paused || spec.ProgressDeadlineSeconds != nil || spec.Strategy != (appsv1.DeploymentStrategy{}):
		return fmt.Errorf("it runs as the %s %s, which has no strategy, paused or progressDeadlineSeconds: do not set them in ConfigureDeployment",
			p.WorkloadKind, p.Deployment.Name)
	}
	return nil
}
