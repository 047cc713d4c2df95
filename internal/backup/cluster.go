package backup

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/internal/helm/helmmark"
	"github.com/operatorhost/operatorhost/internal/kube"
)

// SaveCluster is Save for a cluster that is about to be deleted. It takes the instances of every
// CRD, and the ConfigMaps, Secrets and volume claims, other than those that Kubernetes and Helm keep for themselves.
func (d *Deletion) SaveCluster(ctx context.Context) error {
	step := d.store.Progress.LongStep("Saving what is in %s", d.store.Cluster)
	crds, err := d.store.Clients.CRDs.List(ctx, metav1.ListOptions{})
	for i := 0; err == nil && i < len(crds.Items); i++ {
		if err = d.saveInstances(ctx, &crds.Items[i], step); err != nil {
			err = fmt.Errorf("the instances of the CRD %s are not saved: %w", crds.Items[i].Name, err)
		}
	}
	if err == nil {
		err = d.saveData(ctx)
	}
	if err == nil {
		err = d.file.Commit()
	}
	d.setFailed(err)
	if step.Done(err) != nil {
		return fmt.Errorf("%s is not deleted, since %w", d.store.Cluster, err)
	}
	d.tell("deleting the cluster deletes %s")
	return nil
}

func (d *Deletion) saveData(ctx context.Context) error {
	for _, resource := range dataResources {
		client := d.store.Clients.Dynamic.Resource(resource)
		_, err := kube.Each(ctx, client.List, "", func(o *unstructured.Unstructured) error {
			if belongsToTheCluster(o) {
				return nil
			}
			return d.addData(ctx, o)
		})
		if err != nil {
			return fmt.Errorf("its %s are not saved: %w", resource.Resource, err)
		}
	}
	return nil
}

func belongsToTheCluster(o *unstructured.Unstructured) bool {
	return strings.HasPrefix(o.GetNamespace(), "kube-") || o.GetNamespace() == "local-path-storage" ||
		o.GetName() == "kube-root-ca.crt" || helmmark.IsRecord(o)
}
