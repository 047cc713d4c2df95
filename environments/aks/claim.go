package aks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/helm/helmmark"
)

// claim settles whose an unproven cluster is, by what has been deployed to it. Only a deploy records the answer.
func (p *plan) claim(ctx context.Context, cluster *environments.Cluster) error {
	if p.clusterAttached || !p.unproven(p.managed.Tags) {
		return nil
	}
	scope := p.scope(p.cluster.group, clusterType, p.cluster.name)
	deployed, err := deployedGroups(ctx, cluster)
	if err != nil {
		return fmt.Errorf("finding out which project the %s belongs to: %w\nIf it is this project's, run: %s",
			p.describeCluster(), err, p.tagCommand(scope))
	}
	hasOurs := slices.ContainsFunc(p.req.CRDs, func(crd string) bool { return slices.Contains(deployed, groupOf(crd)) })
	if !hasOurs && len(deployed) > 0 && len(p.req.CRDs) > 0 {
		return fmt.Errorf("the cluster has the APIs %s, and none of this project's: %w",
			strings.Join(deployed, ", "), p.anotherProjects(scope))
	}
	if !hasOurs || p.req.Purpose != environments.ForDeploy {
		if p.req.Purpose != environments.ForExisting {
			p.req.Progress.Warnf("the %s has no tag that says which project it belongs to, and another project whose AppHost's "+
				"module has the same name would find it too. If it is this project's, run: %s", p.describeCluster(), p.tagCommand(scope))
		}
		return nil
	}
	step := p.req.Progress.Step("Tagging the %s as this project's", p.describeCluster())
	if err := step.Done(p.tagProject(ctx, scope)); err != nil {
		p.req.Progress.Warnf("%v", explain("tagging the cluster", err))
	}
	return context.Cause(ctx)
}

func groupOf(crd string) string {
	_, group, _ := strings.Cut(crd, ".")
	return group
}

// deployedGroups returns the API groups that Helm releases have installed, apart from AKS's own.
func deployedGroups(ctx context.Context, cluster *environments.Cluster) ([]string, error) {
	config, err := cluster.RESTConfig()
	if err != nil {
		return nil, err
	}
	client, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	crds, err := client.Resource(apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")).
		List(ctx, metav1.ListOptions{LabelSelector: helmmark.Selector})
	if err != nil {
		return nil, err
	}
	var groups []string
	for _, crd := range crds.Items {
		if release := helmmark.ReleaseOf(&crd); release.Namespace != metav1.NamespaceSystem || !strings.HasPrefix(release.Name, "aks-") {
			groups = append(groups, groupOf(crd.Name))
		}
	}
	slices.Sort(groups)
	return slices.Compact(groups), nil
}
