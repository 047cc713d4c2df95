// Package rollout has the checks for kube.Until that follow new pods until they
// serve. Unlike Helm's, they fail as soon as waiting cannot help, and can say why.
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

	"github.com/operatorhost/operatorhost/internal/kube"
)

// crashLimit lets an operator restart once or twice, as one that makes its own certificates does.
const crashLimit = 2

var (
	// stuckReasons are those for which a container waits until somebody changes something.
	stuckReasons = []string{"ErrImageNeverPull", "InvalidImageName"}
	// retriedReasons may pass by themselves, as when a registry throttles or a Secret is about to be written.
	retriedReasons = []string{"ImagePullBackOff", "CreateContainerConfigError"}
)

// retryTime lets the kubelet try a pull three times.
const retryTime = time.Minute

// Rollout is the Deployments of one release.
type Rollout struct {
	Client      kubernetes.Interface
	Deployments []types.NamespacedName
	// Jobs must complete.
	Jobs []types.NamespacedName
}

// Ready passes once every Job has completed and every Deployment runs its new pods and no others.
func (r Rollout) Ready(ctx context.Context) error {
	// A pod may well crash until a task has done its work.
	if err := r.jobsComplete(ctx); err != nil {
		return err
	}
	var pending error
	for _, name := range r.Deployments {
		d, err := r.Client.AppsV1().Deployments(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if complete(d) {
			continue
		}
		pending = kube.NotYet("the Deployment %s has not finished its rollout", d.Name)
		if d.Status.ObservedGeneration < d.Generation {
			continue
		}
		_, pods, err := r.newest(ctx, d)
		if err != nil {
			return err
		}
		if reason := hopeless(d, pods); reason != "" {
			return fmt.Errorf("the Deployment %s cannot become ready: %s", d.Name, reason)
		}
	}
	return pending
}

// Drained passes once the pods that were replaced have ended. Until then, one may answer for a new pod that cannot.
func (r Rollout) Drained(ctx context.Context) error {
	for _, name := range r.Deployments {
		d, err := r.Client.AppsV1().Deployments(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		pods, err := r.Client.CoreV1().Pods(d.Namespace).List(ctx, selectedBy(d.Spec.Selector))
		if err != nil {
			return err
		}
		for _, pod := range pods.Items {
			// A pod that is past its time is on a node that does not answer.
			if pod.DeletionTimestamp != nil && pod.DeletionTimestamp.After(time.Now()) {
				return kube.NotYet("the old pod %s has not ended", pod.Name)
			}
		}
	}
	return nil
}

func selectedBy(selector *metav1.LabelSelector) metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(selector)}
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

// complete is stricter than Helm's check, which lets old pods and unavailable ones pass.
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
				return fmt.Sprintf("container %s of pod %s keeps exiting, last with code %d (%s)",
					c.Name, pod.Name, last.ExitCode, last.Reason)
			}
			if w := c.State.Waiting; w != nil && stuck(pod, w.Reason) {
				return fmt.Sprintf("container %s of pod %s: %s: %s", c.Name, pod.Name, w.Reason, w.Message)
			}
		}
	}
	return ""
}

func stuck(pod corev1.Pod, reason string) bool {
	return slices.Contains(stuckReasons, reason) || slices.Contains(retriedReasons, reason) && time.Since(lastProgress(pod)) > retryTime
}

// lastProgress is when the pod reached its node, or when the last of its init containers ended.
func lastProgress(pod corev1.Pod) time.Time {
	last := ptr.Deref(pod.Status.StartTime, pod.CreationTimestamp).Time
	for _, c := range pod.Status.InitContainerStatuses {
		if ended := c.State.Terminated; ended != nil && ended.FinishedAt.After(last) {
			last = ended.FinishedAt.Time
		}
	}
	return last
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
	selected := selectedBy(d.Spec.Selector)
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
