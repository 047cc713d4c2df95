package helmrelease

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/operatorhost/operatorhost/internal/kube/rollout"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
)

// Followed reports whether Rollout follows a workload: any Deployment, and a StatefulSet or a DaemonSet that is an operator's.
func Followed(o *manifest.Object) bool {
	return o.Is(manifest.Deployment) || o.Is(manifest.Workloads...) && o.GetAnnotations()[bundle.OperatorAnnotation] != ""
}

// Rollout follows the pods of the given objects of the release.
func (r *Release) Rollout(objects []*manifest.Object) rollout.Rollout {
	pods := rollout.Rollout{Client: r.Kube.Typed}
	for _, o := range objects {
		name := types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetName()}
		switch {
		case Followed(o):
			pods.Workloads = append(pods.Workloads, rollout.WorkloadOf(o))
		case o.GetKind() == "Job" && o.GetLabels()[bundle.ResourceLabel] != "":
			// Only a task's Job counts. The manifests' own may be suspended, or remove themselves.
			pods.Jobs = append(pods.Jobs, name)
		}
	}
	return pods
}

// Webhooks tests the webhooks among the given objects of the release.
func (r *Release) Webhooks(objects []*manifest.Object) *rollout.Webhooks {
	return &rollout.Webhooks{Clients: r.Kube, Release: r.Location.Release, Namespace: r.Location.Namespace, Objects: objects}
}
