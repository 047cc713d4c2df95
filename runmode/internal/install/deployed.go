package install

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/runmode/internal/cluster"
)

// checkDeployed looks for a copy of the operator in the cluster, which would fight the local one.
func checkDeployed(ctx context.Context, c *cluster.Cluster, p *project.Project, alongside bool, report *progress.Resource) error {
	if c.Disposable {
		return nil
	}
	for _, resource := range p.DeployedResources() {
		client := c.Clients.Dynamic.Resource(resource)
		list, err := client.List(ctx, metav1.ListOptions{})
		if apierrors.IsForbidden(err) {
			list, err = client.Namespace(p.Namespace).List(ctx, metav1.ListOptions{})
		}
		if apierrors.IsForbidden(err) {
			report.WarnOnce(fmt.Sprintf("you may not list %s, so make sure yourself that it is not also deployed in %s", resource.Resource, c.Description))
			continue
		}
		if err != nil {
			return fmt.Errorf("looking for a deployed copy: %w", err)
		}
		for _, item := range list.Items {
			d, err := manifest.As[appsv1.Deployment](&manifest.Object{Unstructured: item, Source: c.Description})
			if err != nil {
				return err
			}
			if kube.Stopped(d) || leftByOwnRun(c, d) || !p.IsDeployedAs(d) {
				continue
			}
			found := fmt.Sprintf("it is also deployed in %s, as %s/%s, and the two would reconcile the same resources: %s",
				c.Description, d.Namespace, d.Name, kube.StopAdvice(d.Kind))
			if !c.Local && !alongside {
				return fmt.Errorf("%s, or run all the same with --alongside-deployed", found)
			}
			report.WarnOnce(found)
		}
	}
	return nil
}
