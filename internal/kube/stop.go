package kube

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

// stoppedLabel is one that no node has.
const stoppedLabel = "operatorhost.dev/stopped"

// StopPatch is the merge patch that leaves a workload with no pods. A DaemonSet has no replicas, so it is given no nodes.
func StopPatch(kind string) []byte {
	if kind == manifest.DaemonSet.Kind {
		return []byte(`{"spec":{"template":{"spec":{"nodeSelector":{"` + stoppedLabel + `":"true"}}}}}`)
	}
	return []byte(`{"spec":{"replicas":0}}`)
}

// StopAdvice tells a user how to do what StopPatch does.
func StopAdvice(kind string) string {
	if kind == manifest.DaemonSet.Kind {
		return "give that DaemonSet the node selector " + stoppedLabel + "=true"
	}
	return "scale that " + kind + " to 0"
}

// Stopped reports whether a workload of any kind, read as a Deployment, is to have no pods.
func Stopped(d *appsv1.Deployment) bool {
	return ptr.Deref(d.Spec.Replicas, 1) == 0 || d.Spec.Template.Spec.NodeSelector[stoppedLabel] != ""
}
