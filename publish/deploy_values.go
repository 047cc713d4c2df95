package publish

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/publish/internal/chart"
)

// checkOverrides has the chart judge the user's values before anything is built.
func (d *deployment) checkOverrides() error {
	if len(d.overrides) == 0 {
		return nil
	}
	values := map[string]any{}
	helm.MergeValues(values, d.chart.Withheld)
	helm.MergeValues(values, d.overrides)
	for _, img := range d.images {
		key := chart.Key(img.operator)
		for _, part := range []string{"repository", "tag", "digest"} {
			if value, _, _ := unstructured.NestedFieldNoCopy(d.overrides, key, "image", part); value != nil && value != "" {
				d.app.Progress.Warnf("the value %s.image.%s is not used, since deploy sets the image: to run one of your own, pass --image", key, part)
			}
		}
		helm.MergeValues(values, imageValues(img.operator, map[string]any{"repository": localRegistry + "/" + img.operator}))
	}
	if _, err := helm.Render(d.chart.Files, d.target.releaseName(), d.bundle.Namespace, values); err != nil {
		return fmt.Errorf("the values of -f and --set do not fit the chart: %w\nThe values.yaml that publish writes lists what it takes", err)
	}
	return nil
}

func imageValues(operator string, image map[string]any) map[string]any {
	return map[string]any{chart.Key(operator): map[string]any{"image": image}}
}

// values are those to install with. A release that is nil has no cluster yet, and so no add-ons.
func (d *deployment) values(r *release, to route) (map[string]any, error) {
	values := map[string]any{}
	helm.MergeValues(values, d.chart.Withheld)
	for _, fallback := range []struct {
		groupVersion, note string
		values             map[string]any
	}{
		{"cert-manager.io/v1", "The cluster has no cert-manager, so the chart generates the certificates", d.chart.GeneratedCertificates()},
		{"monitoring.coreos.com/v1", "The cluster has no Prometheus Operator, so the ServiceMonitors are left out", d.chart.NoServiceMonitors()},
	} {
		if !leavesOpen(d.overrides, fallback.values) {
			continue
		}
		if served, err := r.serves(fallback.groupVersion); err != nil {
			return nil, err
		} else if !served {
			d.app.Progress.Infof("%s", fallback.note)
			helm.MergeValues(values, fallback.values)
		}
	}
	for _, img := range d.images {
		if !img.prebuilt {
			// A digest cannot change, and the manifests' policy may be Never.
			helm.MergeValues(values, imageValues(img.operator, map[string]any{"pullPolicy": string(corev1.PullIfNotPresent)}))
		}
	}
	if r != nil {
		r.addIdentities(values)
	}
	helm.MergeValues(values, d.overrides)
	for _, img := range d.images {
		image := map[string]any{"repository": img.name.Repository, "tag": img.name.Tag, "digest": img.name.Digest}
		if !img.prebuilt && to.prefix == "" {
			// No registry has this image.
			image["pullPolicy"] = string(corev1.PullNever)
		}
		helm.MergeValues(values, imageValues(img.operator, image))
	}
	return values, nil
}

// leavesOpen reports whether any of the values is one that the user did not set.
func leavesOpen(chosen, values map[string]any) bool {
	for key, value := range values {
		own, set := chosen[key]
		ownMapping, _ := own.(map[string]any)
		if mapping, ok := value.(map[string]any); !set || ok && leavesOpen(ownMapping, mapping) {
			return true
		}
	}
	return false
}

func (r *release) serves(groupVersion string) (bool, error) {
	if r == nil {
		return false, nil
	}
	_, err := r.kube.Discovery().ServerResourcesForGroupVersion(groupVersion)
	if err != nil && !apierrors.IsNotFound(err) {
		return false, fmt.Errorf("looking for %s in %s: %w", groupVersion, r.cluster.Description, err)
	}
	return err == nil, nil
}
