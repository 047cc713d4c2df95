package install

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/runmode/internal/cluster"
)

// checkDeployed looks for a copy of the operator in the cluster, which would fight the local one.
func checkDeployed(ctx context.Context, c *cluster.Cluster, p *project.Project, alongside bool, report *progress.Resource) error {
	if c.Disposable {
		return nil
	}
	list, err := c.Clients.Typed.AppsV1().Deployments("").List(ctx, metav1.ListOptions{})
	if apierrors.IsForbidden(err) {
		list, err = c.Clients.Typed.AppsV1().Deployments(p.Namespace).List(ctx, metav1.ListOptions{})
	}
	if apierrors.IsForbidden(err) {
		report.WarnOnce("you may not list Deployments, so make sure yourself that it is not also deployed in " + c.Description)
		return nil
	}
	if err != nil {
		return fmt.Errorf("looking for a deployed copy: %w", err)
	}
	for _, d := range list.Items {
		if ptr.Deref(d.Spec.Replicas, 1) == 0 || !p.IsDeployedAs(&d) {
			continue
		}
		found := fmt.Sprintf("it is also deployed in %s, as %s/%s, and the two would reconcile the same resources: scale that Deployment to 0",
			c.Description, d.Namespace, d.Name)
		if !c.Local && !alongside {
			return fmt.Errorf("%s, or run all the same with --alongside-deployed", found)
		}
		report.WarnOnce(found)
	}
	return nil
}
