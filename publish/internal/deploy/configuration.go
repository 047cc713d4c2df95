package deploy

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/helm/helmmark"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/chart"
)

// configuration returns the instances of the operators' own CRDs that configure them. A deploy creates
// them itself, since Helm runs the chart's hooks for them after the wait, and an operator may not get ready without its configuration.
func configuration(p *plan, values chart.Values) ([]*manifest.Object, error) {
	hooks := p.chart.ConfigurationHooks(true)
	if hooks == nil {
		return nil, nil
	}
	withHooks := map[string]any{}
	helm.MergeValues(withHooks, values)
	helm.MergeValues(withHooks, hooks)
	rendered, err := helm.Render(p.chart.Files, p.target.Chart.Helm.ReleaseName, p.bundle.Namespace, withHooks)
	if err != nil {
		return nil, err
	}
	objects, err := manifest.Parse([]byte(rendered.Hooks), "the chart's hooks")
	return chart.Configuration(objects), err
}

// createMissing leaves an object that exists as it is. Any failure may pass, as the CRD or the webhook may be yet to come up.
func createMissing(ctx context.Context, clients *kube.Clients, objects []*manifest.Object) error {
	for _, o := range objects {
		client, err := clients.For(ctx, o)
		if err == nil {
			_, err = client.Get(ctx, o.GetName(), metav1.GetOptions{})
		}
		if client != nil && apierrors.IsNotFound(err) {
			_, err = client.Create(ctx, &o.Unstructured, metav1.CreateOptions{FieldManager: helmmark.FieldManager})
		}
		if apierrors.IsInvalid(err) {
			return fmt.Errorf("creating %s: %w", o, err)
		}
		if err != nil {
			return kube.NotYet("%s cannot be created: %v", o, err)
		}
	}
	return nil
}
