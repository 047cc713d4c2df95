package rollout

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
)

// Advance is Ready for a command that has just changed the workloads. A StatefulSet replaces no pod while one is not ready,
// so the pod of a failed revision would hold up its own repair for ever. Advance deletes such a pod. Its claims stay.
func (r Rollout) Advance(ctx context.Context) error {
	for _, w := range r.Workloads {
		if w.Kind != manifest.StatefulSet.Kind {
			continue
		}
		set, err := r.Client.AppsV1().StatefulSets(w.Namespace).Get(ctx, w.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		pods := r.Client.CoreV1().Pods(w.Namespace)
		list, err := pods.List(ctx, selectedBy(set.Spec.Selector))
		if err != nil {
			return err
		}
		for _, pod := range list.Items {
			if !blocks(set, &pod) {
				continue
			}
			err := pods.Delete(ctx, pod.Name, *metav1.NewPreconditionDeleteOptions(string(pod.UID)))
			if kube.IgnoreNotFound(err) != nil && !kube.IsRace(err) {
				return fmt.Errorf("deleting the pod %s, which is not ready and holds up the %s: %w", pod.Name, w, err)
			}
		}
	}
	return r.Ready(ctx)
}

// blocks reports whether a pod is not ready, and is one that the set is to replace.
func blocks(set *appsv1.StatefulSet, pod *corev1.Pod) bool {
	if set.Status.ObservedGeneration < set.Generation || !metav1.IsControlledBy(pod, set) || pod.DeletionTimestamp != nil {
		return false
	}
	index, _ := strconv.Atoi(pod.Labels[appsv1.PodIndexLabel])
	if set.Spec.Ordinals != nil {
		index -= int(set.Spec.Ordinals.Start)
	}
	ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
	return !ready && index >= int(heldBack(set)) && pod.Labels[appsv1.StatefulSetRevisionLabel] != set.Status.UpdateRevision
}
