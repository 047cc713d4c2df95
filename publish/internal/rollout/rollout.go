// Package rollout follows Deployments until they are ready, and says why when they are not.
package rollout

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
)

// crashLimit lets an operator restart once or twice, as one that makes its own certificates does.
const crashLimit = 2

// Rollout is the Deployments of one release.
type Rollout struct {
	Client      kubernetes.Interface
	Deployments []types.NamespacedName
	// Jobs must complete.
	Jobs []types.NamespacedName
}

// Ready reports whether every Job has completed and every Deployment runs its new pods and no others.
// It returns an error as soon as waiting cannot help.
func (r Rollout) Ready(ctx context.Context) (bool, error) {
	// A pod may well crash until a task has done its work.
	if done, err := r.jobsComplete(ctx); !done {
		return false, err
	}
	ready := true
	for _, name := range r.Deployments {
		d, err := r.Client.AppsV1().Deployments(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		if complete(d) {
			continue
		}
		ready = false
		if d.Status.ObservedGeneration < d.Generation {
			continue
		}
		_, pods, err := r.newest(ctx, d)
		if err != nil {
			return false, err
		}
		if reason := hopeless(d, pods); reason != "" {
			return false, fmt.Errorf("the Deployment %s cannot become ready: %s", d.Name, reason)
		}
	}
	return ready, nil
}

// Drained reports whether the pods that were replaced have ended. Until then, one may answer for a new pod that cannot.
func (r Rollout) Drained(ctx context.Context) (bool, error) {
	for _, name := range r.Deployments {
		d, err := r.Client.AppsV1().Deployments(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		pods, err := r.Client.CoreV1().Pods(d.Namespace).List(ctx, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(d.Spec.Selector)})
		// A pod that is past its time is on a node that does not answer.
		if err != nil || slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool {
			return pod.DeletionTimestamp != nil && pod.DeletionTimestamp.After(time.Now())
		}) {
			return false, err
		}
	}
	return true, nil
}

// Running reports whether there are Deployments, and each has an available pod.
func (r Rollout) Running(ctx context.Context) (bool, error) {
	for _, name := range r.Deployments {
		d, err := r.Client.AppsV1().Deployments(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return false, nil
		} else if err != nil || d.Status.AvailableReplicas == 0 {
			return false, err
		}
	}
	return len(r.Deployments) > 0, nil
}

func complete(d *appsv1.Deployment) bool {
	want, status := ptr.Deref(d.Spec.Replicas, 1), d.Status
	return d.Spec.Paused || status.ObservedGeneration >= d.Generation &&
		status.UpdatedReplicas == want && status.Replicas == want && status.AvailableReplicas == want
}

func hopeless(d *appsv1.Deployment, pods []corev1.Pod) string {
	for _, c := range d.Status.Conditions {
		if c.Type == appsv1.DeploymentProgressing && c.Reason == "ProgressDeadlineExceeded" {
			return c.Message
		}
	}
	return hopelessPods(pods)
}

func hopelessPods(pods []corev1.Pod) string {
	for _, pod := range pods {
		for _, c := range containers(pod) {
			if last := lastExit(c); !c.Ready && c.RestartCount >= crashLimit && last != nil && last.ExitCode != 0 {
				return fmt.Sprintf("container %s of pod %s keeps exiting, last with code %d (%s)", c.Name, pod.Name, last.ExitCode, last.Reason)
			}
			if w := c.State.Waiting; w != nil && slices.Contains([]string{"ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "CreateContainerConfigError"}, w.Reason) {
				return fmt.Sprintf("container %s of pod %s: %s: %s", c.Name, pod.Name, w.Reason, w.Message)
			}
		}
	}
	return ""
}

func containers(pod corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

// lastExit is nil for a container that is running.
func lastExit(c corev1.ContainerStatus) *corev1.ContainerStateTerminated {
	if c.State.Waiting != nil {
		return c.LastTerminationState.Terminated
	}
	return c.State.Terminated
}

// newest returns the Deployment's current ReplicaSet, if it has one yet, and its
// pods. Older pods may be failing, which is what a deploy is there to fix.
func (r Rollout) newest(ctx context.Context, d *appsv1.Deployment) (*appsv1.ReplicaSet, []corev1.Pod, error) {
	const revision = "deployment.kubernetes.io/revision"
	selected := metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(d.Spec.Selector)}
	sets, err := r.Client.AppsV1().ReplicaSets(d.Namespace).List(ctx, selected)
	if err != nil {
		return nil, nil, err
	}
	i := slices.IndexFunc(sets.Items, func(set appsv1.ReplicaSet) bool {
		return metav1.IsControlledBy(&set, d) && set.Annotations[revision] == d.Annotations[revision]
	})
	if i < 0 {
		return nil, nil, nil
	}
	set := &sets.Items[i]
	pods, err := r.Client.CoreV1().Pods(d.Namespace).List(ctx, selected)
	if err != nil {
		return nil, nil, err
	}
	return set, slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		return !metav1.IsControlledBy(&pod, set) || pod.DeletionTimestamp != nil
	}), nil
}
