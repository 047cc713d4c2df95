package deploy

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/image"
	"github.com/operatorhost/operatorhost/internal/imagename"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/publish/internal/chart"
	"github.com/operatorhost/operatorhost/publish/internal/helmrelease"
)

// checkOverrides renders the chart with the user's values, so that a mistake in them shows before anything is built.
func checkOverrides(reporter *progress.Reporter, p *plan) error {
	if len(p.overrides) == 0 {
		return nil
	}
	values := map[string]any{}
	helm.MergeValues(values, p.chart.Withheld)
	helm.MergeValues(values, p.overrides)
	for _, img := range p.images {
		if img.value != nil {
			continue
		}
		key := chart.Key(img.workload)
		for _, part := range []string{"repository", "tag", "digest"} {
			if value, _, _ := unstructured.NestedFieldNoCopy(p.overrides, key, "image", part); value != nil && value != "" {
				reporter.Warnf("the value %s.image.%s is not used, since deploy sets the image: to run one of your own, pass --image",
					key, part)
			}
		}
		helm.MergeValues(values, chart.ImageValues(img.workload, imagename.Image{Repository: image.LocalRegistry + "/" + img.workload}))
	}
	if _, err := helm.Render(p.chart.Files, p.target.Chart.Helm.ReleaseName, p.bundle.Namespace, values); err != nil {
		return fmt.Errorf("the values of -f and --set do not fit the chart: %w\nThe values.yaml that publish writes lists what it takes",
			err)
	}
	return nil
}

// installValues are those to install with. With r nil, the cluster is yet to be made.
func installValues(ctx context.Context, reporter *progress.Reporter, p *plan, r *helmrelease.Release, built builtImages) (chart.Values, error) {
	values := chart.Values{}
	helm.MergeValues(values, p.chart.Withheld)
	for _, fallback := range []struct {
		groupVersion, note string
		values             map[string]any
	}{
		{
			groupVersion: "cert-manager.io/v1", values: p.chart.GeneratedCertificates(),
			note: "The cluster has no cert-manager, so the chart generates the certificates",
		},
		{
			groupVersion: "monitoring.coreos.com/v1", values: p.chart.NoServiceMonitors(),
			note: "The cluster has no Prometheus Operator, so the ServiceMonitors and its other objects are left out",
		},
	} {
		if !leavesOpen(p.overrides, fallback.values) {
			continue
		}
		served, err := serves(ctx, r, fallback.groupVersion)
		if err != nil {
			return nil, err
		}
		if !served {
			reporter.Infof("%s", fallback.note)
			helm.MergeValues(values, fallback.values)
		}
	}
	for _, img := range built.images {
		if img.prebuilt == nil && img.value == nil {
			// A digest cannot change, and the manifests' policy may be Never.
			helm.MergeValues(values, chart.PullPolicyValues(img.workload, corev1.PullIfNotPresent))
		}
	}
	if r != nil {
		for operator, identity := range r.Cluster.Identities {
			helm.MergeValues(values, chart.IdentityValues(operator, identity.PodLabels, identity.ServiceAccountAnnotations))
		}
	}
	helm.MergeValues(values, p.overrides)
	helm.MergeValues(values, p.chart.ConfigurationHooks(false))
	for _, img := range built.images {
		if img.prebuilt == nil {
			// No mirror has an image that was just built.
			values.KeepFromMirror(img.name.Repository)
		}
		if img.value != nil {
			helm.MergeValues(values, img.value.Values(img.name.String()))
			continue
		}
		helm.MergeValues(values, chart.ImageValues(img.workload, img.name))
		if img.prebuilt == nil && built.delivery.registry == "" {
			// No registry has this image.
			helm.MergeValues(values, chart.PullPolicyValues(img.workload, corev1.PullNever))
		}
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

// serves reports whether the cluster has an add-on's API. One that is yet to be made has no add-ons.
func serves(ctx context.Context, r *helmrelease.Release, groupVersion string) (bool, error) {
	if r == nil {
		return false, nil
	}
	_, err := r.Kube.Typed.Discovery().ServerResourcesForGroupVersionWithContext(ctx, groupVersion)
	if kube.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("looking for %s in %s: %w", groupVersion, r.Cluster.Description, err)
	}
	return err == nil, nil
}
