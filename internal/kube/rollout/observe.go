package rollout

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
)

// Observation is a workload as it is now.
type Observation struct {
	Wanted, Available int32
	// Complete says that it runs its newest pods and no others, and that all are available.
	Complete bool
	// Problem is what a pod waits for, or why the controller has given up.
	Problem string
	// Pods include those of older revisions.
	Pods []corev1.Pod
}

// Observe reads the workload and its pods.
func (w Workload) Observe(ctx context.Context, client kubernetes.Interface) (Observation, error) {
	s, err := w.read(ctx, client)
	if err != nil {
		return Observation{}, err
	}
	pods, err := client.CoreV1().Pods(w.Namespace).List(ctx, selectedBy(s.selector))
	if err != nil {
		return Observation{}, err
	}
	return Observation{
		Wanted: s.wanted, Available: s.available, Complete: s.complete && s.available >= s.wanted,
		Problem: cmp.Or(hopelessPods(pods.Items), waitingPods(pods.Items), s.givenUp), Pods: pods.Items,
	}, nil
}

func waitingPods(pods []corev1.Pod) string {
	for _, pod := range pods {
		for _, c := range containers(pod) {
			if c.State.Waiting != nil {
				return fmt.Sprintf("container %s of pod %s: %s", c.Name, pod.Name, c.State.Waiting.Reason)
			}
		}
	}
	return ""
}
