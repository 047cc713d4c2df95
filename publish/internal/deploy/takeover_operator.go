package deploy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/helmrelease"
)

// findOldOperator finds the workloads and webhooks that would otherwise go on beside the release's.
func (t *takeover) findOldOperator(ctx context.Context, r *helmrelease.Release, p *plan, ours []*manifest.Object) error {
	all, err := listWorkloads(ctx, r.Kube, p.bundle.Operators)
	if err != nil {
		return err
	}
	var old []*appsv1.Deployment
	var unclear []*manifest.Object
	for _, o := range all {
		if isOperand(o, p.bundle.Operators) {
			continue
		}
		d, err := manifest.As[appsv1.Deployment](o)
		if err != nil {
			return err
		}
		same := slices.ContainsFunc(p.bundle.Operators, func(op *bundle.Operator) bool { return op.Declared != nil && op.IsDeployedAs(d) })
		switch inOldRelease := counterpart(t.leftovers, o) != nil; {
		case counterpart(ours, o) != nil:
			old = append(old, d)
			if helmrelease.Followed(counterpart(ours, o)) {
				t.operators = append(t.operators, o)
			}
		case same, inOldRelease && kube.Stopped(d):
			old, t.stopped = append(old, d), append(t.stopped, o)
		case inOldRelease:
			unclear = append(unclear, o)
		}
	}
	// With no workload known to be the operator, the old release's only one must be.
	if len(old) == 0 && len(unclear) > 1 {
		var names []string
		for _, o := range unclear {
			names = append(names, o.String())
		}
		return fmt.Errorf("the old operator may be any of %s: scale it to 0, and deploy again", strings.Join(names, ", "))
	}
	if len(old) == 0 && len(unclear) == 1 {
		d, err := manifest.As[appsv1.Deployment](unclear[0])
		if err != nil {
			return err
		}
		old, t.stopped = append(old, d), unclear
	}
	t.operators = append(t.operators, t.stopped...)
	return t.findOldWebhooks(ctx, r.Kube, old, ours)
}

// isOperand recognises a workload that the operator made for an instance. It may run the operator's own image.
func isOperand(o *manifest.Object, operators []*bundle.Operator) bool {
	for _, owner := range o.GetOwnerReferences() {
		group, _, _ := strings.Cut(owner.APIVersion, "/")
		inGroup := func(crd string) bool { return schema.ParseGroupResource(crd).Group == group }
		if slices.ContainsFunc(operators, func(op *bundle.Operator) bool { return slices.ContainsFunc(op.CRDNames, inGroup) }) {
			return true
		}
	}
	return false
}

// listWorkloads returns the cluster's workloads of the kinds that the operators may have been deployed as.
func listWorkloads(ctx context.Context, clients *kube.Clients, operators []*bundle.Operator) ([]*manifest.Object, error) {
	var all []*manifest.Object
	listed := map[schema.GroupVersionResource]bool{}
	for _, op := range operators {
		for _, resource := range op.DeployedResources() {
			if listed[resource] {
				continue
			}
			listed[resource] = true
			found, err := listAll(ctx, clients, resource)
			if err != nil {
				return nil, err
			}
			all = append(all, found...)
		}
	}
	return all, nil
}

// findOldWebhooks finds the configurations, other than the release's, of which every webhook is served by an old workload.
func (t *takeover) findOldWebhooks(ctx context.Context, clients *kube.Clients, old []*appsv1.Deployment, ours []*manifest.Object) error {
	served := map[string]bool{}
	for _, d := range old {
		services, err := clients.Typed.CoreV1().Services(d.Namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return fmt.Errorf("listing the old operator's Services: %w", err)
		}
		for _, service := range services.Items {
			key := service.Namespace + "/" + service.Name
			served[key] = served[key] || selects(service, d)
		}
	}
	for _, name := range []string{"mutatingwebhookconfigurations", "validatingwebhookconfigurations"} {
		all, err := listAll(ctx, clients, admissionv1.SchemeGroupVersion.WithResource(name))
		if err != nil {
			return err
		}
		for _, o := range all {
			hooks := manifest.Maps(o.Object, "webhooks", "*")
			servedElsewhere := slices.ContainsFunc(hooks, func(hook map[string]any) bool {
				service, _, _ := unstructured.NestedFieldNoCopy(hook, "clientConfig", "service")
				fields, _ := service.(map[string]any)
				return !served[fmt.Sprint(fields["namespace"], "/", fields["name"])]
			})
			if len(hooks) > 0 && !servedElsewhere && counterpart(ours, o) == nil {
				t.webhooks = append(t.webhooks, o)
			}
		}
	}
	return nil
}

func selects(service corev1.Service, d *appsv1.Deployment) bool {
	return len(service.Spec.Selector) > 0 && labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(d.Spec.Template.Labels))
}

func listAll(ctx context.Context, clients *kube.Clients, resource schema.GroupVersionResource) (all []*manifest.Object, err error) {
	_, err = kube.Each(ctx, clients.Dynamic.Resource(resource).List, "", func(o *unstructured.Unstructured) error {
		all = append(all, wrap(o))
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("looking for the old operator among the cluster's %s: %w", resource.Resource, err)
	}
	return all, nil
}
