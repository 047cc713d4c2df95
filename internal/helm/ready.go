package helm

import (
	"context"
	"fmt"

	helmkube "helm.sh/helm/v3/pkg/kube"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
)

// workloads are the kinds that AwaitReady has Helm check. Helm would wait for claims and
// load balancers too, which a healthy release on a local cluster may never get.
var workloads = []schema.GroupKind{
	manifest.Deployment, manifest.DaemonSet, manifest.StatefulSet,
	{Group: "apps", Kind: "ReplicaSet"}, {Kind: "ReplicationController"},
}

// AwaitReady waits, until ctx ends, for the CRDs among the objects to be served and for the workloads
// to be ready as "helm install --wait" means it. The objects need not be a release's, but must name their namespaces.
func AwaitReady(ctx context.Context, cluster *kube.Clients, objects []*manifest.Object) error {
	for _, o := range objects {
		err := kube.Until(ctx, 0, func(ctx context.Context) error {
			switch {
			case o.Is(manifest.CRD):
				return cluster.CRDServed(ctx, o.GetName())
			case o.Is(workloads...):
				return workloadReady(ctx, cluster, o)
			}
			return nil
		})
		if err != nil {
			return fmt.Errorf("waiting for %s to be ready: %w", o, err)
		}
	}
	return nil
}

func workloadReady(ctx context.Context, cluster *kube.Clients, o *manifest.Object) error {
	// The checker tells why only through its log.
	reason := "its rollout has not begun"
	log := func(format string, args ...any) { reason = fmt.Sprintf(format, args...) }
	checker := helmkube.NewReadyChecker(cluster.Typed, log, helmkube.PausedAsReady(true))
	ready, err := checker.IsReady(ctx, &resource.Info{Namespace: o.GetNamespace(), Name: o.GetName(), Object: o.DeepCopy()})
	if err != nil {
		return err
	}
	if !ready {
		return kube.NotYet("%s", reason)
	}
	return anyPodAvailable(ctx, cluster, o)
}

// anyPodAvailable is needed since Helm subtracts maxUnavailable from the pods that it waits for, which can leave none.
func anyPodAvailable(ctx context.Context, cluster *kube.Clients, o *manifest.Object) error {
	var wanted, available int32
	apps := cluster.Typed.AppsV1()
	switch o.GroupKind() {
	case manifest.Deployment:
		d, err := apps.Deployments(o.GetNamespace()).Get(ctx, o.GetName(), metav1.GetOptions{})
		if err != nil || d.Spec.Paused {
			return err
		}
		wanted, available = *d.Spec.Replicas, d.Status.AvailableReplicas
	case manifest.DaemonSet:
		d, err := apps.DaemonSets(o.GetNamespace()).Get(ctx, o.GetName(), metav1.GetOptions{})
		if err != nil {
			return err
		}
		wanted, available = d.Status.DesiredNumberScheduled, d.Status.NumberAvailable
	}
	if wanted > 0 && available == 0 {
		return kube.NotYet("it has no available pod")
	}
	return nil
}
