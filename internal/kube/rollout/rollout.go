// Package rollout has the checks for kube.Until that follow new pods until they
// serve. Unlike Helm's, they fail as soon as waiting cannot help, and can say why.
package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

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

// Rollout is the workloads of one release.
type Rollout struct {
	Client    kubernetes.Interface
	Workloads []Workload
	// Jobs must complete.
	Jobs []types.NamespacedName
}

// Ready passes once every Job has completed and every workload runs its new pods and no others.
func (r Rollout) Ready(ctx context.Context) error {
	// A pod may well crash until a task has done its work.
	if err := r.jobsComplete(ctx); err != nil {
		return err
	}
	var pending error
	for _, w := range r.Workloads {
		s, err := w.read(ctx, r.Client)
		if err != nil {
			return err
		}
		if s.complete {
			continue
		}
		pending = kube.NotYet("the %s has not finished its rollout", w)
		if !s.observed {
			continue
		}
		_, pods, err := s.newest(ctx, r.Client)
		if err != nil {
			return err
		}
		if reason := cmp.Or(s.givenUp, hopelessPods(pods)); reason != "" {
			return fmt.Errorf("the %s cannot become ready: %s", w, reason)
		}
	}
	return pending
}

// Drained passes once the pods that were replaced have ended. Until then, one may answer for a new pod that cannot.
func (r Rollout) Drained(ctx context.Context) error {
	for _, w := range r.Workloads {
		s, err := w.read(ctx, r.Client)
		if err != nil {
			return err
		}
		pods, err := r.Client.CoreV1().Pods(w.Namespace).List(ctx, selectedBy(s.selector))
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

// Running reports whether there are workloads, and each has an available pod.
func (r Rollout) Running(ctx context.Context) (bool, error) {
	for _, w := range r.Workloads {
		s, err := w.read(ctx, r.Client)
		if apierrors.IsNotFound(err) {
			return false, nil
		} else if err != nil || s.available == 0 {
			return false, err
		}
	}
	return len(r.Workloads) > 0, nil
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
